"""A Dask cluster on this machine, which listens on the loopback address alone."""

import contextlib


@contextlib.contextmanager
def local_dask(processes, threads=1):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    options["scheduler_kwargs"] = {"dashboard": False}
    with (
        LocalCluster(n_workers=processes, threads_per_worker=threads, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client
