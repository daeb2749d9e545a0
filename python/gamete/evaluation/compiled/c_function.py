"""A C function from `ctypes`."""

import ctypes
import gc
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.evaluation.compiled.base import Compiled, MachineCode

_SIGNATURE = "double f(const T *genes, int64_t count)"
_C_NAMES = {"float64": "double", "int64": "int64_t", "bool": "bool"}
_Prototype = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_int64)


def _dtype_of(kind: Any) -> np.dtype | None:
    """Of a simple type of `ctypes`."""
    code = getattr(kind, "_type_", None)
    return np.dtype(code) if isinstance(code, str) and code in "?bBhHiIlLqQfdc" else None


def _gene_type(pointer: Any) -> np.dtype | None:
    """What the first argument points to, or None if it is declared as `void *`."""
    if pointer is ctypes.c_char_p:
        return np.dtype(np.int8)
    if issubclass(pointer, ctypes.c_void_p):  # NumPy's `ndpointer` is one too.
        return getattr(pointer, "_dtype_", None)
    if issubclass(pointer, ctypes._Pointer) and (dtype := _dtype_of(pointer._type_)) is not None:
        return dtype
    raise TypeError(f"a C fitness must be {_SIGNATURE}, but its genes are {pointer.__name__}")


def _from_library(path: str, name: str, gene_type: np.dtype | None) -> CFunction:
    function = ctypes.CDLL(path)[name]
    function.restype = ctypes.c_double
    function.argtypes = np.ctypeslib.ndpointer(gene_type), ctypes.c_int64
    return CFunction(function)


class CFunction(Compiled):
    def __init__(self, function: Any) -> None:
        if not function:
            raise ValueError("the C function is a null pointer")
        if function._flags_ & ctypes._FUNCFLAG_PYTHONAPI:  # type: ignore[attr-defined]
            raise TypeError("a C fitness runs without the interpreter's lock: load it with CDLL")
        if _dtype_of(function.restype) != np.dtype(np.float64) or not function.restype:
            raise TypeError(
                f"a C fitness must be {_SIGNATURE}, but its restype is {function.restype}; declare "
                "f.restype = c_double and f.argtypes = POINTER(T), c_int64"
            )
        pointer, *counts = (
            (ctypes.c_void_p, ctypes.c_int64) if function.argtypes is None else function.argtypes
        ) or [None]
        if [str(_dtype_of(count)) for count in counts] not in (["int64"], ["uint64"]):
            raise TypeError(
                f"a C fitness must be {_SIGNATURE}, but its argtypes are {function.argtypes}"
            )
        self._function, self._gene_type = function, _gene_type(pointer)
        owners = list((function._objects or {}).values())
        self._library = next((own for own in owners if isinstance(own, ctypes.CDLL)), None)
        self._address = ctypes.c_void_p.from_buffer(function).value or 0
        self._call: Callable[[int, int], Any] = _Prototype(self._address)
        # ctypes prints a callback's exception and returns any number, so the callback is unwrapped.
        thunks = [own for own in owners if type(own).__name__ == "CThunkObject"]
        self._is_python = bool(thunks)
        for inner in gc.get_referents(*thunks):
            if callable(inner) and not isinstance(inner, type):
                self._call = lambda genes, count, inner=inner: inner(  # type: ignore[misc]
                    genes if pointer is ctypes.c_void_p else ctypes.cast(genes, pointer), count
                )

    def _check(self, genome: np.ndarray, args: tuple[Any, ...]) -> None:
        if args:
            raise TypeError(f"a C function is {_SIGNATURE}, so it takes no args=")
        if genome.ndim != 1 or genome.dtype.name not in _C_NAMES:
            raise TypeError("a C function takes a vector of genes, so it cannot search Mixed")
        declared = self._gene_type
        as_bytes = declared is not None and declared.itemsize == genome.itemsize == 1
        if not (declared is None or declared == genome.dtype or as_bytes):
            raise TypeError(
                f"the C function takes genes of {declared}, but these are {genome.dtype}: it must "
                f"be {_SIGNATURE.replace('T', _C_NAMES[genome.dtype.name])}"
            )

    def __call__(self, genome: Any, *args: Any) -> Any:
        genes = np.array(genome)
        if not isinstance(genome, np.ndarray) and self._gene_type == np.dtype(np.float64):
            genes = genes.astype(np.float64) if genes.dtype.kind == "i" else genes
        self._check(genes, args)
        return self._call(genes.ctypes.data, len(genes))

    def machine_code(self, genome: np.ndarray, args: tuple[Any, ...]) -> MachineCode | None:
        self._check(genome, args)
        code = MachineCode((0, self._address, 0), {"score": 1}, owners=self._function)
        return None if self._is_python else code

    def __reduce__(self) -> tuple[Any, ...]:
        name = getattr(self._function, "__name__", None)
        if self._library is None or name is None:
            raise TypeError("only a C function that a library exports can be found again by name")
        return _from_library, (self._library._name, name, self._gene_type)

    def __repr__(self) -> str:
        return f"compiled({getattr(self._function, '__name__', self._function)})"
