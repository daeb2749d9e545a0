"""Where a descent scores the fitness next, and the gradients that this gives."""

import dataclasses

import numpy as np

from gamete.backends.layout import Layout
from gamete.backends.numpy.random import Purpose, draws, row_keys, unit

PROBING, ON_LINE, ENDED, TRYING = range(4)  # Trying is probing at a full step that is untested.
FORWARD, CENTRAL, COARSE = range(3)
# Step lengths along a line, as multiples of the model's step: without constraints, and with.
_LENGTHS = np.array(
    [
        [2**-8, 2**-5, 1 / 6, 1 / 2, 1, 2, 6, 24],
        [2**-11, 2**-8, 2**-6, 2**-4, 1 / 8, 1 / 4, 1 / 2, 1],
    ]
)
_FEWEST_ON_LINE = 8


@dataclasses.dataclass
class _Notes:
    phase: float
    cursor: float  # How many genomes of the gradient have been scored.
    differences: float
    steps: float
    pairs: float
    reach: float  # A factor on the line's lengths.
    length: float  # That of the step to the point.
    fallback: float  # The best length that was scored, if the point's is another.
    expected: float  # The merit that the point must then reach.
    gain: float  # The largest of late.
    troubles: float
    full_steps: float  # Whether the model's own step was about right last time.
    consistent: float
    retreats: float  # Whether a retreat to feasible ground waits to be scored.
    blur: float  # How many scales away the probes are, while they look past ripples.
    lap_score: float  # At the end of the last lap, and over it.
    lap_gain: float
    leapt: float  # Whether this lap began with a leap.
    may_blur: float
    best_ever: float


class Probing:
    """A batch has up to three kinds of row, in this order: the point and its probes, a retreat to
    feasible ground, and points on the line or else a look around. Its size must not depend on the
    number of constraints, which may become known only from its scores."""

    def __init__(
        self, layout: Layout, state: dict[str, np.ndarray], run: int, sizes: tuple[int, int]
    ):
        self.genes, (self.width, self.most) = layout.genes, sizes
        self.point, self.anchor, self.scales, self.direction, *rest = state["vectors"][run]
        self.diagonal, self.retreat, self.gradient, self.force, self.milestone, self.stride = rest
        self.low, self.high = (np.pad(b, (0, -layout.genes % 8)) for b in (layout.low, layout.high))
        self.moves, self.changes = state["pairs"][run]
        self.probed = state["probed"][run]
        self.at_point, self.at_anchor, self.multipliers, self.weights = state["values"][run]
        self.notes = _Notes(*state["notes"][run])
        self.free = np.flatnonzero(self.scales > 0)
        self.constrained = len(self.at_point) > 1
        self._count_rows()

    def _widened(self, rows: int) -> int:
        return min(rows + -rows % self.width, self.most)

    def _count_rows(self) -> None:
        notes, free = self.notes, len(self.free)
        # The second side costs nothing if the batch has room for it, and still for any line.
        room = self._widened(1 + free)
        line = _FEWEST_ON_LINE if 1 + free + _FEWEST_ON_LINE <= room else 0
        self.sides = 1 + bool(notes.differences or not notes.steps or 1 + 2 * free + line <= room)
        gradient = 1 + self.sides * free
        # A gradient's batch has room for a line; a line's own costs at least half a gradient.
        self.line_is_free = gradient + _FEWEST_ON_LINE <= self._widened(gradient)
        self.line_is_dear = 1 + free <= 2 * self._widened(_FEWEST_ON_LINE)

        on_line, retreats = notes.phase == ON_LINE, int(notes.retreats != 0)
        left = 0 if on_line else gradient - int(notes.cursor)
        self.size = self._widened((_FEWEST_ON_LINE if on_line else left) + retreats)
        self.gradient_rows = min(left, self.size)
        spare = self.size - self.gradient_rows
        has_line = on_line or (
            notes.phase == TRYING and not notes.cursor and spare >= _FEWEST_ON_LINE
        )
        self.retreat_rows = min(retreats, spare - (_FEWEST_ON_LINE if has_line else 0))
        self.line_rows = spare - self.retreat_rows if has_line else 0

    def offsets(self) -> np.ndarray:
        """Each gene's two probes, as they are after rounding."""
        point, size = self.point, np.maximum(np.abs(self.point), 0.1 * self.scales)
        if not self.notes.steps:
            step = max(self.notes.blur, 1e-4) * self.scales + 1e-9 * size
        elif self.notes.differences == COARSE:
            step = 1e-4 * size
        else:
            # Where rounding and curvature do equal harm.
            step = np.sqrt(1e-15 * abs(self.at_anchor[0]) * self.diagonal)
            step = step.clip((1e-7 if self.constrained else 1e-10) * size, 1e-7 * size)
            step = step * (2 * self.sides - 1)
        step = np.minimum(step, (self.high - self.low) / 4)
        first = np.where(point + step <= self.high, step, -step)
        inside = (point - first >= self.low) & (point - first <= self.high)
        return np.array([point + first, point + np.where(inside, -first, 2 * first)]) - point  # type: ignore[no-any-return]

    def lengths(self) -> np.ndarray:
        table = _LENGTHS[int(self.constrained)]
        places = np.arange(self.line_rows) * 7 / (self.line_rows - 1)
        k = np.minimum(places.astype(int), 6)
        return self.notes.reach * (table[k] + (places - k) * (table[k + 1] - table[k]))  # type: ignore[no-any-return]

    def along(self, length: float | np.ndarray) -> np.ndarray:
        return (self.anchor + length * self.direction).clip(self.low, self.high)  # type: ignore[no-any-return]

    def probes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The batch's rows that are probes, and their sides and genes. Row 0 is the point."""
        numbers = int(self.notes.cursor) + np.arange(self.gradient_rows) - 1
        rows = np.flatnonzero(numbers >= 0)
        sides, places = np.divmod(numbers[rows], len(self.free))
        return rows, sides, self.free[places]

    def sample(self, key: int) -> np.ndarray:
        genomes, (rows, sides, genes) = np.tile(self.point, (self.size, 1)), self.probes()
        genomes[rows, genes] += self.offsets()[sides, genes]
        used = self.gradient_rows + self.retreat_rows
        genomes[self.gradient_rows : used] = self.anchor + self.retreat
        if self.line_rows:
            genomes[used:] = self.along(self.lengths()[:, None])
        else:
            # A look around, mostly close by.
            keys = row_keys(np.array(key, np.uint64), self.size - used, used)
            noise = 2 * unit(draws(keys, Purpose.SAMPLE, len(self.point))) - 1
            genomes[used:] += noise * noise * noise * 2 * self.scales
        return genomes.clip(self.low, self.high)

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradients of the score and of each constraint, and the score's curvatures."""
        a, b = self.offsets()
        first, second = ((self.probed[:, k] - self.at_point[:, None]) / (a, b)[k] for k in (0, 1))
        slopes = first
        if self.sides == 2:
            slopes = (first * b - second * a) / (b - a)
            slopes = np.where(
                np.isfinite(slopes), slopes, np.where(np.isfinite(first), first, second)
            )
        curvatures = np.abs(2 * (second[0] - first[0]) / (b - a))
        usable = [np.where((self.scales > 0) & np.isfinite(v), v, 0) for v in (slopes, curvatures)]
        return usable[0], usable[1]
