"""The C++ kernels, in the build for the best instruction set that this processor has."""

import functools
import importlib
import os
from typing import Any

from gamete._core.cpu import instruction_sets


@functools.cache
def _resolve(requested: str) -> str:
    supported = instruction_sets()
    if requested and requested not in supported:
        raise ValueError(
            f"GAMETE_ISA is {requested!r}, but this processor runs only {', '.join(supported)}"
        )
    return requested or supported[-1]


def instruction_set() -> str:
    return _resolve(os.environ.get("GAMETE_ISA", ""))


@functools.cache
def _module(name: str) -> Any:
    return importlib.import_module(f"gamete._core.{name}")


class NativeBackend:
    """The extension has each of the protocol's methods, with the threads as a last argument."""

    name = "native"

    def __init__(self, threads: int) -> None:
        self.threads, self._core = threads, _module(instruction_set())

    def __getattr__(self, name: str) -> Any:
        kernel, threads = getattr(self._core, name), self.threads
        return lambda *arguments: kernel(*arguments, threads)
