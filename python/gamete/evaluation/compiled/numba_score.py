"""Teaches Numba `Score(...)`. In compiled code it is a named tuple of the given fields."""

import collections
import functools
import inspect
from typing import Any

from numba.core import types
from numba.core.imputils import impl_ret_borrowed, lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global, signature

from gamete.evaluation.answers import Score
from gamete.evaluation.compiled.base import FIELDS


class _ScoreTuple:
    """Numba calls a named tuple's class to hand it to Python, which so gets a real `Score`."""

    _fields: tuple[str, ...]

    def __new__(cls, score: Any, *others: Any) -> Any:
        return Score(score, **dict(zip(cls._fields[1:], others)))


@functools.cache
def _tuple_class(names: tuple[str, ...]) -> type:
    fields = collections.namedtuple("Score", names)  # type: ignore[misc]
    return type("Score", (_ScoreTuple, fields), {})


def is_score(kind: Any) -> bool:
    return isinstance(kind, types.BaseNamedTuple) and issubclass(kind.instance_class, _ScoreTuple)


class _ScoreCall(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if not 1 <= len(args) <= len(FIELDS):
            return None
        given = dict(zip(FIELDS, args), **keywords)
        kinds = [types.unliteral(kind) for kind in given.values()]
        parameters = [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in given
        ]
        # Never the type for fields that are all alike, so that integers and floats can be unified.
        result = types.NamedTuple(kinds, _tuple_class(tuple(given)))
        return signature(result, *kinds).replace(pysig=inspect.Signature(parameters))


def _make_score(context: Any, builder: Any, call: Any, fields: list[Any]) -> Any:
    made = context.make_tuple(builder, call.return_type, fields)
    return impl_ret_borrowed(context, builder, call.return_type, made)


infer_global(Score)(_ScoreCall)
lower_builtin(Score, types.VarArg(types.Any))(_make_score)
