"""The single variables of a `Mixed` space."""

import math
from collections.abc import Iterable, Mapping, Set
from typing import Any
lazy from decimal import Decimal

import numpy as np

from gamete.backends.layout import CHOICE, INTEGER, REAL
from gamete.spaces.numeric import LARGEST_INTEGER, LARGEST_REAL
from gamete.support.checks import flag, real, shown, whole
from gamete.support.values import Value

When = Mapping[str, Any] | None
# Above this, a logarithm can no longer tell neighbouring integers apart.
_LARGEST_LOG_INTEGER = 10**12


def _conditions(when: When) -> dict[str, Any] | None:
    if when is not None and not (
        isinstance(when, Mapping) and all(isinstance(k, str) for k in when)
    ):
        raise TypeError(f"when must be a dict such as {{'kernel': 'poly'}}, not {shown(when)}")
    return dict(when) if when else None


class Variable(Value):
    # The gene's bounds and kind. With `log`, its logarithm is stored.
    gene: tuple[float, float, int]
    log = False
    size: int | None  # The number of values, or None for a range of reals.
    when: dict[str, Any] | None

    def read(self, genes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def encode(self, value: Any, name: str) -> float:
        raise NotImplementedError


class Real(Variable):
    """A float from `low` to `high`, in a `Mixed` space.

    Parameters
    ----------
    log
        Searches it evenly over its orders of magnitude.
    step
        Allows only `low`, `low + step`, and so on.
    when
        Makes it exist only while other variables have these values, such as `{"kernel": "poly"}`.
        A list means any of its values.
    """

    low: float
    high: float
    step: float | None
    _decimals: int

    def __init__(
        self,
        low: float,
        high: float,
        log: bool = False,
        *,
        step: float | None = None,
        when: When = None,
    ) -> None:
        low = real("low", low, -LARGEST_REAL, LARGEST_REAL)
        high = real("high", high, low, LARGEST_REAL)
        if flag("log", log) and low <= 0:
            raise ValueError(f"low must be above 0 where log=True, not {low}")
        step = None if step is None else real("step", step, 0, LARGEST_REAL)
        self._set(low=low, high=high, log=bool(log), step=step, when=_conditions(when))
        self._derive(gene=(low, high, REAL), size=1 if low == high else None)
        if step is not None:
            self._divide(step)

    def _divide(self, step: float) -> None:
        if self.log:
            raise ValueError("give step or log=True, not both")
        if step <= 1e-12 * max(abs(self.low), abs(self.high)):
            raise ValueError(f"step must be above 0, and above 1e-12 of the bounds, not {step}")
        steps = math.floor((self.high - self.low) / step + 1e-9)
        # The digits as they were typed, so that three steps of 0.05 give 0.15 exactly.
        decimals = max(-int(Decimal(repr(v)).as_tuple().exponent) for v in (self.low, step))
        self._derive(gene=(0, steps, INTEGER), size=steps + 1, _decimals=decimals)

    def read(self, genes: np.ndarray) -> np.ndarray:
        if self.step is None:
            return genes
        values: np.ndarray = self.low + genes * self.step
        values = values.round(self._decimals) + 0.0 if 0 <= self._decimals <= 15 else values
        return values.clip(self.low, self.high)

    def encode(self, value: Any, name: str) -> float:
        number = real(name, value, self.low, self.high)
        if self.step is None:
            return number
        steps = (number - self.low) / self.step
        if abs(steps - round(steps)) > 1e-3 or round(steps) > self.gene[1]:
            raise ValueError(
                f"{name} must be {self.low} plus a multiple of {self.step}, not {number}"
            )
        return round(steps)


class Integer(Variable):
    """An int from `low` to `high`, both included, in a `Mixed` space. `log`, `step` and `when` are
    as for `Real`."""

    low: int
    high: int
    step: int | None

    def __init__(
        self, low: int, high: int, log: bool = False, *, step: int | None = None, when: When = None
    ) -> None:
        limit = _LARGEST_LOG_INTEGER if flag("log", log) else LARGEST_INTEGER
        low = whole("low, where log=True," if log else "low", low, 1 if log else -limit, limit)
        high = whole("high", high, low, limit)
        step = None if step is None else whole("step", step, 1, LARGEST_INTEGER)
        if log and (step or 1) > 1:
            raise ValueError("give step or log=True, not both")
        self._set(low=low, high=high, log=bool(log) or None, step=step, when=_conditions(when))
        size = (high - low) // (step or 1) + 1
        gene = (
            (low - 0.49, high + 0.49, REAL)
            if log
            else (0, size - 1, INTEGER)
            if step
            else (low, high, INTEGER)
        )
        self._derive(gene=gene, size=size, log=bool(log))

    def read(self, genes: np.ndarray) -> np.ndarray:
        if self.log:
            return np.rint(genes).astype(np.int64)
        return (
            self.low + genes.astype(np.int64) * self.step if self.step else genes.astype(np.int64)
        )

    def encode(self, value: Any, name: str) -> float:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        number = whole(name, value, self.low, self.high)
        if self.log or not self.step:
            return number
        if (number - self.low) % self.step:
            raise ValueError(
                f"{name} must be {self.low} plus a multiple of {self.step}, not {number}"
            )
        return (number - self.low) // self.step


class Choice(Variable):
    """One of some Python values with no order among them, in a `Mixed` space. `when` is as for
    `Real`."""

    options: tuple[Any, ...]
    _table: np.ndarray

    def __init__(self, options: Iterable[Any], *, when: When = None) -> None:
        # A set's order differs between processes, and a seed must fix the run.
        if isinstance(options, (str, bytes, Set)) or not isinstance(options, Iterable):
            raise TypeError(f"options must be a list of values, not {shown(options)}")
        values = tuple(
            option.item() if isinstance(option, np.generic) else option for option in options
        )
        if not values:
            raise ValueError("options is empty: a Choice needs at least one value")
        self._set(options=values, when=_conditions(when))
        uniform = set(map(type, values)) in ({bool}, {int}, {float}, {str})
        table = np.array(values) if uniform else None
        if table is None or repr(table.tolist()) != repr(list(values)):
            table = np.fromiter(values, object)
        self._derive(gene=(0, len(values) - 1, CHOICE), size=len(values), _table=table)

    def read(self, genes: np.ndarray) -> np.ndarray:
        return self._table.take(genes.astype(np.intp))

    def encode(self, value: Any, name: str) -> float:
        value = value.item() if isinstance(value, np.generic) else value
        equal = [
            i
            for i, option in enumerate(self.options)
            if option is value or (option == value) is True
        ]
        if not equal:
            raise ValueError(f"{name} must be one of {shown(self.options)}, not {shown(value)}")
        # True == 1 == 1.0, so an option of the same type comes first.
        return min(equal, key=lambda i: type(self.options[i]) is not type(value))
