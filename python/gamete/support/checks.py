"""Checks of single arguments, with errors that name them."""

import math
import numbers
import os
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np


def shown(value: object) -> str:
    """A value, cut short enough for an error message."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        wanted = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {wanted}, not {shown(value)}")


def whole(name: str, value: object, low: int, high: float = math.inf) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise TypeError(f"{name} must be an integer, not {shown(value)}")
        value = int(value)
    _check_range(name, value, low, high)
    return value


def real(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if type(value) is not float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            raise TypeError(f"{name} must be a number, not {shown(value)}")
        value = float(value)
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    _check_range(name, value, low, high)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def one_of(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {shown(value)}")
    return value


def function(name: str, value: object) -> None:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {shown(value)}")


def maximizes(direction: object) -> bool:
    return one_of("direction", direction, ("minimize", "maximize")) == "maximize"


def seed_or_fresh(seed: object) -> int:
    """The seed, or a new one from the system: never from a global generator."""
    if seed is None:
        # Short enough to survive JSON readers that hold numbers as doubles.
        return int.from_bytes(os.urandom(6))
    return whole("seed", seed, 0, 2**64 - 1)


def numeric_array(name: str, values: object) -> np.ndarray:
    """An array of booleans, integers or floats, in the type it came in."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {shown(values)}")
    return array


def plain(array: np.ndarray, dtype: type | np.dtype) -> np.ndarray:
    """The contiguous, aligned form that kernels take; the array itself if it has it."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def by_name(value: Any, names: Collection[str]) -> Mapping[str, Any] | None:
    """A mapping as it is. Anything else whose labels include one of these names, such as a named
    tuple or a pandas table, as a dict. None for values that go by position."""
    if isinstance(value, Mapping):
        return value
    if type(value) in (tuple, list, float):
        return None
    if isinstance(value, tuple):
        named = dict(zip(getattr(value, "_fields", ()), value))
    elif isinstance(value, (np.ndarray, np.void)):
        named = {field: value[field] for field in value.dtype.names or ()}
    else:
        named = {key: value[key] for key in getattr(value, "keys", tuple)()}
    return None if named.keys().isdisjoint(names) else named
