"""The machine code between the kernel and a Numba function: `Adapter` in `bindings/compiled.cpp`.

An adapter depends only on types, and calls the function by its address. So it is compiled once for
many functions, and each runs the very instructions that it would if Python called it.
"""

import functools
import operator
import weakref
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gamete.evaluation.compiled.base import FIELDS
from gamete.evaluation.compiled.numba_score import is_score

_NUMBERS = (types.Integer, types.Float)
_ADDRESSES = types.void(*[types.intp] * 8)


def _holds_numbers(kind: Any) -> bool:
    if isinstance(kind, types.BaseTuple):
        return len(kind) > 0 and all(isinstance(item, _NUMBERS) for item in kind)
    if isinstance(kind, types.List) or (isinstance(kind, types.Array) and kind.ndim == 1):
        return isinstance(kind.dtype, _NUMBERS)
    return isinstance(kind, _NUMBERS)


def fields_of(returned: Any) -> dict[str, Any]:
    """The types of an answer's fields. Empty unless they are all one or several numbers."""
    returned = returned.type if isinstance(returned, types.Optional) else returned
    fields = dict(zip(returned.fields, returned)) if is_score(returned) else {"score": returned}
    plain = set(fields) <= set(FIELDS) and all(map(_holds_numbers, fields.values()))
    return fields if plain else {}


def size_of(field: Any) -> int | None:
    """How many numbers it holds, if its type tells."""
    if isinstance(field, (types.List, types.Array)):
        return None
    return len(field) if isinstance(field, types.BaseTuple) else 1


def _store_number(context: Any, builder: Any, value: Any, kind: Any, target: Any) -> Any:
    """Gives false for an integer that a float may not hold exactly."""
    number = context.cast(builder, value, kind, types.float64)
    builder.store(number, target)
    if isinstance(kind, types.Float):
        return cgutils.true_bit
    return builder.and_(
        builder.fcmp_ordered("<", number, number.type(2.0**53)),
        builder.fcmp_ordered(">", number, number.type(-(2.0**53))),
    )


def _store_field(
    context: Any, builder: Any, value: Any, kind: Any, target: Any, room: Any, fits: Any
) -> None:
    """Writes the numbers if there are exactly `room` of them, or else clears `fits`."""

    def store(item: Any, item_kind: Any, place: Any) -> None:
        exact = _store_number(context, builder, item, item_kind, builder.gep(target, [place]))
        builder.store(builder.and_(builder.load(fits), exact), fits)

    if (size := size_of(kind)) is None:
        length = context.get_function(len, types.intp(kind))(builder, [value])
    else:
        length = room.type(size)
    right = builder.icmp_signed("==", length, room)
    builder.store(builder.and_(builder.load(fits), right), fits)
    with builder.if_then(right, likely=True):
        if size is None:
            get = context.get_function(operator.getitem, kind.dtype(kind, types.intp))
            with cgutils.for_range(builder, length) as loop:
                store(get(builder, [value, loop.index]), kind.dtype, loop.index)
        elif isinstance(kind, types.BaseTuple):
            for place, item in enumerate(cgutils.unpack_tuple(builder, value)):
                store(item, kind[place], room.type(place))
        else:
            store(value, kind, room.type(0))


def _store_answer(
    context: Any, builder: Any, answer: Any, kind: Any, numbers: Any, columns: Any
) -> Any:
    """Gives whether the answer is written whole."""
    fields = fields_of(kind)
    fits = cgutils.alloca_once_value(builder, cgutils.true_bit if fields else cgutils.false_bit)
    numbers = builder.inttoptr(numbers, ir.DoubleType().as_pointer())
    columns = builder.inttoptr(columns, columns.type.as_pointer())
    values = cgutils.unpack_tuple(builder, answer) if is_score(kind) else [answer]
    for (name, field), value in zip(fields.items(), values):
        first, room = (
            builder.load(cgutils.gep(builder, columns, 2 * FIELDS.index(name) + k)) for k in (0, 1)
        )
        _store_field(context, builder, value, field, builder.gep(numbers, [first]), room, fits)
    return builder.load(fits)


def _genome_at(context: Any, builder: Any, kind: Any, genes: Any, count: Any) -> Any:
    if isinstance(kind, types.Record):
        return builder.inttoptr(genes, context.get_value_type(kind))
    array, gene = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size = count.type(context.get_abi_sizeof(gene))
    data = builder.inttoptr(genes, gene.as_pointer())
    context.populate_array(
        array, data=data, shape=[count], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()


def _borrowed(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """An array without its reference count, over which threads would contend."""
    if not isinstance(kind, types.Array):
        return value
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    return array._getvalue()


def _emit_adapter(
    context: Any, builder: Any, given: tuple[Any, ...], callee: Any, addresses: list[Any]
) -> None:
    function, arguments, genes, count, numbers, columns, keep, evaluation = addresses
    values = [_genome_at(context, builder, given[0], genes, count)]
    if len(given) > 1:
        stored = context.get_value_type(types.Tuple(given[1:])).as_pointer()
        loaded = cgutils.unpack_tuple(builder, builder.load(builder.inttoptr(arguments, stored)))
        values += [_borrowed(context, builder, *pair) for pair in zip(loaded, given[1:])]
    values = [context.cast(builder, *each) for each in zip(values, given, callee.args)]

    convention, kind = context.call_conv, callee.return_type
    pointer = convention.get_function_type(kind, callee.args).as_pointer()
    status, answer = convention.call_function(
        builder, builder.inttoptr(function, pointer), kind, callee.args, values
    )
    kind = kind.type if isinstance(kind, types.Optional) else kind
    python = context.get_python_api(builder)

    def hand_over(make: Callable[[], Any]) -> None:
        lock = python.gil_ensure()
        keeper = ir.FunctionType(ir.VoidType(), [evaluation.type, python.pyobj]).as_pointer()
        builder.call(builder.inttoptr(keep, keeper), [evaluation, make()])
        python.gil_release(lock)
        builder.branch(end)

    def exception() -> Any:
        convention.raise_error(builder, python, status)
        return python.get_null_object()

    environment, end = context.get_env_manager(builder), builder.append_basic_block("end")
    with builder.if_then(status.is_error, likely=False):
        hand_over(exception)
    with builder.if_then(status.is_none, likely=False):
        hand_over(python.make_none)
    fits = _store_answer(context, builder, answer, kind, numbers, columns)
    with builder.if_then(builder.not_(fits), likely=False):
        hand_over(lambda: python.from_native_return(kind, answer, environment))
    context.nrt.decref(builder, kind, answer)
    builder.branch(end)
    builder.position_at_end(end)


@functools.cache
def adapter(given: tuple[Any, ...], callee: Any) -> Any:
    """For a genome and arguments of the `given` types, and a function with this signature.
    It has an `address`."""

    def typed(typing: Any, addresses: Any) -> Any:
        def emit(context: Any, builder: Any, call: Any, values: list[Any]) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[0])
            _emit_adapter(context, builder, given, callee, unpacked)
            return context.get_dummy_value()

        return types.void(addresses), emit

    body = intrinsic(typed)
    whole = numba.njit(_ADDRESSES)(lambda a, b, c, d, e, f, g, h: body((a, b, c, d, e, f, g, h)))
    return types.CompileResultWAP(whole.overloads[_ADDRESSES.args])


def _typed_exchange(typing: Any, memory: Any, values: Any, storing: Any) -> Any:
    def emit(context: Any, builder: Any, call: Any, given: list[Any]) -> Any:
        place = builder.inttoptr(given[0], given[1].type.as_pointer())
        with builder.if_else(given[2]) as (store, release):
            with store:
                context.nrt.incref(builder, values, given[1])
                builder.store(given[1], place)
            with release:
                context.nrt.decref(builder, values, builder.load(place))
        return context.get_dummy_value()

    return types.void(types.intp, values, types.boolean), emit


_exchange = intrinsic(_typed_exchange)
_store_or_release = numba.njit(lambda place, values, storing: _exchange(place, values, storing))


class StoredArguments:
    """A tuple in Numba's own form, at an `address`, for as long as this object lives."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        context = _store_or_release.targetctx
        size = context.get_abi_sizeof(context.get_value_type(numba.typeof(values)))
        memory = np.zeros(size // 8 + 1, np.uint64)
        self.address = memory.ctypes.data
        _store_or_release(self.address, values, True)
        release = weakref.finalize(
            self, lambda: _store_or_release(memory.ctypes.data, values, False)
        )
        release.atexit = False
