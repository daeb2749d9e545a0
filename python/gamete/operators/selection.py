"""Ways of choosing parents. Each honours the direction, and ranks a NaN score last."""

from typing import ClassVar

from gamete.support.checks import flag, real, whole
from gamete.support.values import Value


class Selection(Value):
    kind: ClassVar[str]


class Tournament(Selection):
    """The best of `size` individuals drawn with replacement."""

    kind = "tournament"
    size: int

    def __init__(self, size: int = 3) -> None:
        self._set(size=whole("size", size, 1, 2**16))


class Roulette(Selection):
    """Each parent with a probability in proportion to its weight.

    When maximising, the weights are the scores; if one is negative, all are first raised by
    abs(lowest) + 1. When minimising, they are `highest - score`. An `offset` is added in place of
    any such raise, and weights below 0 count as 0. `squared` squares the result.
    """

    kind = "roulette"
    squared: bool
    offset: float | None

    def __init__(self, *, squared: bool = False, offset: float | None = None) -> None:
        offset = None if offset is None else real("offset", offset)
        self._set(squared=flag("squared", squared), offset=offset)


class StochasticUniversal(Roulette):
    """Roulette's weights under evenly spaced pointers (Baker, 1987), then shuffled."""

    kind = "stochastic_universal"


class LinearRank(Selection):
    """Weights that fall evenly from `pressure` for the best to 2 - `pressure` (Baker, 1985)."""

    kind = "linear_rank"
    pressure: float

    def __init__(self, pressure: float = 2.0) -> None:
        self._set(pressure=real("pressure", pressure, 1, 2))


class Truncation(Selection):
    """Uniformly among the best `fraction` of the individuals, and at least one."""

    kind = "truncation"
    fraction: float

    def __init__(self, fraction: float = 0.5) -> None:
        if real("fraction", fraction, 0, 1) == 0:
            raise ValueError("fraction must be above 0")
        self._set(fraction=float(fraction))
