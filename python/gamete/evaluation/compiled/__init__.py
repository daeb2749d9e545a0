"""Functions of one genome that a kernel calls as machine code, on threads."""

import ctypes
import importlib.util
from collections.abc import Callable
from typing import Any

from gamete.evaluation.compiled.base import Compiled
from gamete.support import checks
lazy from gamete.evaluation.compiled.c_function import CFunction
lazy from gamete.evaluation.compiled.numba_function import NumbaFunction


def compiled(function: Callable[..., Any]) -> Compiled:
    """Marks a fitness of one genome, or a constraint function, to be called as machine code.

    A search then calls it on threads, without the interpreter's lock. What is returned can still
    be called on one genome, and a search that did so would give the same answer.

    Parameters
    ----------
    function
        A function that Numba can compile, or has been given already. Or a function from `ctypes`,
        `double f(const T *genes, int64_t count)`, where T is what a Python fitness would see.

    Examples
    --------
    >>> import gamete as gm
    >>> distance = gm.compiled(lambda x: ((x - 3) ** 2).sum())
    >>> gm.minimize(distance, gm.Integers([(0, 9)] * 8), target=0, seed=0).x
    array([3, 3, 3, 3, 3, 3, 3, 3])
    """
    if isinstance(function, Compiled):
        return function
    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return CFunction(function)
    checks.function("the argument of compiled", function)
    if importlib.util.find_spec("numba") is None:
        raise ImportError("compiled() needs Numba for a Python function: pip install gamete[numba]")
    return NumbaFunction(function)
