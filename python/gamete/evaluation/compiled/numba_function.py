"""A function that Numba compiles."""

import contextlib
import functools
import hashlib
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.ccallback import CFunc
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted
lazy import cloudpickle

from gamete.evaluation.compiled.base import Compiled, MachineCode
from gamete.evaluation.compiled.numba_adapter import StoredArguments, adapter, fields_of, size_of
from gamete.evaluation.compiled.numba_score import is_score
from gamete.evaluation.compiled.records import record_of
from gamete.support.checks import shown

_COMPILE_ERRORS = (NumbaError, UnsupportedBytecodeError)
_UNCHANGEABLE = (types.Number, types.Boolean, types.UnicodeType, types.NoneType, types.Dispatcher)


def _dispatcher_of(function: Any) -> Any:
    if isinstance(function, CFunc):
        # Its own wrapper would print an exception and return 0.
        inner = numba.njit(function._sig)(function.__wrapped__)
        return numba.njit(lambda genes: inner(genes.ctypes, len(genes)))
    if is_jitted(function):
        return function
    if not inspect.isfunction(function):
        raise TypeError(
            f"compiled() takes a plain function, one from Numba or one from ctypes, not "
            f"{shown(function)}; give it further arguments with args="
        )
    # In Python a wrong index raises, and here it must not read or write other memory instead.
    # Genes are NumPy numbers, for which a division by zero gives infinity or NaN.
    return numba.njit(function, boundscheck=True, error_model="numpy")


def _constants_of(function: Any) -> list[Any]:
    """The globals and closure variables that Numba would freeze, in a form that shows a change."""
    if not inspect.isfunction(function):
        return []
    codes, values = [function.__code__], []
    for code in codes:
        codes += [inner for inner in code.co_consts if inspect.iscode(inner)]
        values += [function.__globals__.get(name) for name in code.co_names]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It has no value yet.
            values.append(cell.cell_contents)
    return list(map(_contents, values))


def _contents(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha1(value.tobytes()).digest()
    if isinstance(value, tuple):
        return tuple(map(_contents, value))
    return repr(value) if isinstance(value, (int, float, complex, str, np.generic)) else id(value)


def _read_only(kind: Any) -> Any:
    """The type through which nothing can be changed, or None if there is no such type."""
    if isinstance(kind, types.Array):
        return kind.copy(readonly=True)
    if isinstance(kind, types.BaseTuple):
        items = [_read_only(item) for item in kind]
        named = getattr(kind, "instance_class", None)
        return None if None in items else types.BaseTuple.from_types(items, named)
    return kind if isinstance(kind, _UNCHANGEABLE) else None


def _loaded(pickled: bytes) -> NumbaFunction:
    return NumbaFunction(cloudpickle.loads(pickled))


class NumbaFunction(Compiled):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._constants = function, _constants_of(function)
        self._dispatcher = _dispatcher_of(function)
        functools.update_wrapper(self, function, updated=())

    def __reduce__(self) -> tuple[Any, ...]:
        # As a decorator it takes the function's name, by which plain pickle would look that up.
        return _loaded, (cloudpickle.dumps(self._function),)

    def _refresh(self) -> None:
        if (constants := _constants_of(self._function)) != self._constants:
            self._dispatcher, self._constants = _dispatcher_of(self._function), constants

    def __call__(self, genome: Any, *args: Any) -> Any:
        genome = record_of(genome) if isinstance(genome, Mapping) else np.asarray(genome)
        return self._dispatcher(genome, *args)

    def machine_code(self, genome: np.ndarray, args: tuple[Any, ...]) -> MachineCode | None:
        self._refresh()
        arguments = self._with_defaults(args)
        try:
            given = tuple(map(numba.typeof, (genome, *arguments)))
        except (ValueError, NumbaError) as error:
            raise TypeError(f"Numba cannot take the args of {self!r}: {error}") from None
        if numba.config.DISABLE_JIT:
            return None
        # A function that compiles for read-only arguments leaves them alone, so threads can share.
        overload, guarded = None, tuple(map(_read_only, given[1:]))
        if None not in guarded:
            with contextlib.suppress(TypeError):
                overload = self._overload((given[0], *guarded))
        reads_only, overload = overload is not None, overload or self._overload(given)
        if overload.objectmode:
            return None
        # Numba's own threads may abort the process when two callers use them at once.
        parallel = overload.reload_init or getattr(overload.library, "_reload_init", None)
        returned, code = overload.signature.return_type, adapter(given, overload.signature)
        stored = StoredArguments(arguments) if arguments else None
        address = overload.library.get_pointer_to_function(overload.fndesc.llvm_func_name)
        return MachineCode(
            (code.address, address, stored.address if stored else 0),
            {name: size_of(field) for name, field in fields_of(returned).items()},
            is_score(getattr(returned, "type", returned)),
            reads_only and not parallel,
            (overload, stored),
        )

    def _with_defaults(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        """A value for each parameter after the genome."""
        function = getattr(self._dispatcher, "py_func", self._dispatcher)
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        try:
            bound = signature.bind(..., *args)
            bound.apply_defaults()
            genome, *others = bound.arguments.values()
            if genome is not ...:
                raise TypeError("the genome needs a parameter of its own")
        except TypeError as error:
            raise TypeError(
                f"{self!r} must take a genome and the {len(args)} in args=, but its parameters are "
                f"{signature}: {error}"
            ) from None
        return tuple(others)

    def _overload(self, kinds: tuple[Any, ...]) -> Any:
        """Compiles it for these types, unless it was given signatures of its own."""
        dispatcher, listed = self._dispatcher, ", ".join(map(str, kinds))
        if dispatcher._can_compile:
            try:
                dispatcher.compile(kinds)
            except _COMPILE_ERRORS as error:
                raise TypeError(f"Numba cannot compile {self!r} for ({listed}): {error}") from None
            return dispatcher.overloads[kinds]
        signatures = dispatcher.nopython_signatures
        chosen = dispatcher.typingctx.resolve_overload(dispatcher, signatures, kinds, {})
        if chosen is None:
            raise TypeError(f"{self!r} is called with ({listed}), but takes only {signatures}")
        return dispatcher.overloads[chosen.args]

    def __repr__(self) -> str:
        return f"compiled({getattr(self, '__name__', self._dispatcher)})"
