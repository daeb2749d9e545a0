"""Evaluating elsewhere: on worker processes, on any executor, or on a Dask cluster."""
