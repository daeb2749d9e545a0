"""Two backends behind one protocol: `native` is the product, `numpy` its specification."""

from gamete.backends.native import NativeBackend
from gamete.support.checks import one_of
from gamete.support.machine import thread_count
lazy from gamete.backends.numpy import NumpyBackend
lazy from gamete.backends.protocol import Backend

NAMES = ("native", "numpy")


def load(name: str, threads: int | None = None) -> Backend:
    count = thread_count(threads)
    if one_of("backend", name, NAMES) == "native":
        return NativeBackend(count)
    return NumpyBackend()
