"""A quasi-Newton descent on finite differences. `gamete.algorithms.local` describes the arrays.

It takes turns at two kinds of batch: the probes of a gradient, and points along a line. With
constraints it is sequential quadratic programming (Powell, 1978).
"""

import dataclasses

import numpy as np

from gamete.backends.keys import subkey
from gamete.backends.layout import Layout
from gamete.backends.numpy.linear import add_scaled, dot, sum_rows
from gamete.backends.numpy.quasi_newton import InverseHessian, constrained_step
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
    full_steps: float  # Whether the last line's best was the model's own step.
    consistent: float
    best_ever: float


class _Descent:
    def __init__(
        self, layout: Layout, state: dict[str, np.ndarray], run: int, sizes: tuple[int, int]
    ):
        self.genes, (self.least, self.most) = layout.genes, sizes
        self.point, self.anchor, self.scales, self.direction, *rest = state["vectors"][run]
        self.diagonal, self.gradient, self.force = rest
        self.low, self.high = (np.pad(b, (0, -layout.genes % 8)) for b in (layout.low, layout.high))
        self.moves, self.changes = state["pairs"][run]
        self.probed = state["probed"][run]
        self.at_point, self.at_anchor, self.multipliers, self.weights = state["values"][run]
        self.notes = _Notes(*state["notes"][run])
        self.free = np.flatnonzero(self.scales > 0)
        self.constrained = len(self.at_point) > 1
        # With few genes, the second side costs nothing, since the batch has room for it.
        self.sides = 1 + bool(
            self.notes.differences or not self.notes.steps or 2 * len(self.free) < self.least + 2
        )
        left = 1 + self.sides * len(self.free) - int(self.notes.cursor)
        self.size = (
            self.least if self.notes.phase == ON_LINE else min(max(left, self.least), self.most)
        )

    def offsets(self) -> np.ndarray:
        """Each gene's two probes, as they are after rounding."""
        point, size = self.point, np.maximum(np.abs(self.point), 0.1 * self.scales)
        if not self.notes.steps:
            step = 1e-4 * self.scales + 1e-9 * size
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
        table, places = (
            _LENGTHS[int(self.constrained)],
            np.arange(self.least) * 7 / (self.least - 1),
        )
        k = np.minimum(places.astype(int), 6)
        return self.notes.reach * (table[k] + (places - k) * (table[k + 1] - table[k]))  # type: ignore[no-any-return]

    def along(self, length: float | np.ndarray) -> np.ndarray:
        return (self.anchor + length * self.direction).clip(self.low, self.high)  # type: ignore[no-any-return]

    def probes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The batch's rows that are probes, and their sides and genes. Row 0 is the point."""
        numbers = int(self.notes.cursor) + np.arange(self.size) - 1
        rows = np.flatnonzero((numbers >= 0) & (numbers < self.sides * len(self.free)))
        sides, places = np.divmod(numbers[rows], len(self.free))
        return rows, sides, self.free[places]

    def sample(self, key: int) -> np.ndarray:
        if self.notes.phase == ON_LINE:
            return self.along(self.lengths()[:, None])
        genomes, (rows, sides, genes) = np.tile(self.point, (self.size, 1)), self.probes()
        genomes[rows, genes] += self.offsets()[sides, genes]
        # What is left of the batch looks around, mostly close by.
        used = min(self.size, 1 + self.sides * len(self.free) - int(self.notes.cursor))
        keys = row_keys(np.array(key, np.uint64), self.size - used, used)
        noise = 2 * unit(draws(keys, Purpose.SAMPLE, len(self.point))) - 1
        genomes[used:] += noise * noise * noise * 2 * self.scales
        return genomes.clip(self.low, self.high)

    def merit(self, values: np.ndarray) -> float:
        """The score, plus each constraint's violation times its weight."""
        merit = sum_rows(np.r_[values[0], np.maximum(values[1:], 0) * self.weights[1:]])
        return merit if np.isfinite(merit) else np.inf  # type: ignore[return-value]

    def take_probes(self, values: np.ndarray) -> None:
        notes = self.notes
        if not notes.cursor:
            self.at_point[:] = values[0]
            if not self.accepts_point(self.merit(values[0])):
                return
        rows, sides, genes = self.probes()
        self.probed[:, sides, genes] = values[rows].T
        notes.cursor += self.size
        if notes.cursor > self.sides * len(self.free):
            notes.cursor = 0
            self.plan()

    def accepts_point(self, merit: float) -> bool:
        notes, before = self.notes, self.merit(self.at_anchor)
        if notes.phase == TRYING:
            gain = before - merit
            notes.phase = PROBING if gain > 0 else ON_LINE
            if gain > 0:
                self.note_gain(gain, merit)
        elif notes.fallback and not merit <= notes.expected:
            self.go(notes.fallback, PROBING)
            return False
        elif merit == np.inf or (notes.steps and merit > before + 1e-12 * abs(before)):
            # The line found this point better, so the fitness is noisy.
            notes.phase = ENDED
        return notes.phase == PROBING

    def go(self, length: float, phase: int) -> None:
        self.point[:] = self.along(length)
        self.notes.length, self.notes.fallback, self.notes.phase = length, 0, phase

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

    def plan(self) -> None:
        notes, (slopes, curvatures) = self.notes, self.slopes()
        if notes.steps:
            self.remember(add_scaled(slopes[0], self.multipliers[1:], slopes[1:]) - self.gradient)
        else:
            self.start_model(slopes[0], curvatures)
        self.anchor[:], self.at_anchor[:] = self.point, self.at_point
        pairs = self.moves[: int(notes.pairs)], self.changes[: int(notes.pairs)]
        if self.constrained:
            self.plan_within_constraints(InverseHessian(self.diagonal, *pairs, False), slopes)
        else:
            held = np.where(slopes[0] > 0, self.point <= self.low, self.point >= self.high)
            self.direction[:] = -InverseHessian(np.where(held, 0, self.diagonal), *pairs, True)(
                slopes[0]
            )
        self.gradient[:] = add_scaled(slopes[0], self.multipliers[1:], slopes[1:])
        longest = np.abs(self.direction[self.free] / self.scales[self.free]).max()
        notes.steps += 1
        if not 0 < longest < np.inf:
            notes.phase = ENDED
            return
        notes.phase, notes.reach = ON_LINE, 1 if self.constrained else min(1, 4 / longest)
        if notes.full_steps:
            self.go(1, TRYING)

    def start_model(self, gradient: np.ndarray, curvatures: np.ndarray) -> None:
        """Each gene's own curvature, unless that would send it much further than its scale."""
        scaled, squares = gradient * self.scales, self.scales * self.scales
        bend = np.sqrt(dot(scaled, scaled)) or 1.0
        if not self.constrained:
            bend = np.maximum(np.maximum(curvatures * squares, 0.05 * np.abs(scaled)), 1e-7 * bend)
        self.diagonal[:] = squares / bend

    def remember(self, change: np.ndarray) -> None:
        notes, move = self.notes, self.point - self.anchor
        product = dot(move, change)
        if self.constrained:
            # Powell's damping keeps the model convex where the Lagrangian is not.
            expected = -notes.length * notes.consistent * self.force
            if not (modelled := dot(move, expected)) > 0:
                return
            if product < 0.2 * modelled:
                share = 0.8 * modelled / (modelled - product)
                change = share * change + (1 - share) * expected
                product = dot(move, change)
        if 0 < product < np.inf:
            if notes.pairs == len(self.moves):
                self.moves[:-1], self.changes[:-1] = self.moves[1:], self.changes[1:]
                notes.pairs -= 1
            self.moves[int(notes.pairs)], self.changes[int(notes.pairs)] = move, change
            notes.pairs += 1

    def plan_within_constraints(self, inverse: InverseHessian, slopes: np.ndarray) -> None:
        # It aims just inside, since only a point that violates nothing counts.
        margins = 1e-12 * dot(np.abs(slopes[1:]), np.abs(self.point) + 1e-3 * self.scales)
        room = self.low - self.point, self.high - self.point
        found = constrained_step(inverse, slopes, self.at_point[1:] + margins, room, self.scales)
        self.direction[:], self.force[:] = found.step, found.force
        # Where the constraints contradict each other, the multipliers are huge and serve only once.
        before = self.weights[1:] if self.notes.consistent else 0
        self.weights[1:] = np.maximum(1.2 * found.multipliers, (before + found.multipliers) / 2)
        self.multipliers[1:] = found.multipliers if found.consistent else 0
        self.notes.consistent = found.consistent

    def take_line(self, values: np.ndarray) -> None:
        notes, lengths = self.notes, np.r_[0, self.lengths()]
        merits = np.array([self.merit(row) for row in (self.at_anchor, *values)])
        best = int(merits.argmin())
        if not (gain := merits[0] - merits[best]) > 1e-15 * abs(merits[0]):
            return self.falter(merits[1] - merits[0] > 1e-10 * abs(merits[0]))
        self.go(lengths[best], PROBING)
        if not self.constrained and best < self.least:
            (a, b, c), (fa, fb, fc) = np.array([lengths, merits])[:, best - 1 : best + 2]
            left, right = (fb - fa) / (b - a), (fc - fb) / (c - b)
            if a < (vertex := (a + b) / 2 - left * (c - a) / (2 * (right - left))) < c:
                self.go(vertex, PROBING)
                notes.fallback, notes.expected = b, merits[0] - 0.3 * gain
        notes.full_steps = self.constrained and lengths[best] == 1
        if lengths[best] > notes.reach / 20:
            notes.troubles = 0
        elif notes.steps > 2 and not self.constrained:
            # Tiny steps, time after time, are a sign of poor gradients.
            notes.troubles += 0.25
            notes.differences = max(notes.differences, notes.troubles > 0.4)
        self.note_gain(gain, merits[best])

    def note_gain(self, gain: float, merit: float) -> None:
        """It ends once it has converged, or is far too slow to reach the best that is known."""
        notes = self.notes
        notes.gain = max(gain, 0.6 * notes.gain)
        slow = notes.gain < 1e-13 * abs(merit) or 100 * notes.gain < merit - notes.best_ever
        if slow or notes.troubles > 2:
            notes.phase = ENDED

    def falter(self, overshot: bool) -> None:
        """After a line with no gain: shorter steps, then other differences, then the end."""
        notes = self.notes
        notes.troubles += 1
        if overshot and notes.reach > 1e-5 and notes.troubles < 3:
            notes.reach *= 2**-11
        elif notes.differences < COARSE:
            notes.differences, notes.troubles = notes.differences + 1, 0
            self.go(0, PROBING)
        else:
            notes.phase = ENDED


class Descents:
    def __init__(
        self, layout: Layout, state: dict[str, np.ndarray], batch: dict[str, np.ndarray], least: int
    ) -> None:
        self._layout, self._state, self._batch = layout, state, batch
        self._samples = batch["genomes"].reshape(state["genomes"].shape)
        self._sizes = least, state["genomes"].shape[1]

    def ask(self, runs: np.ndarray, /) -> int:
        state, count = self._state, 0
        for run in runs.tolist():
            descent = _Descent(self._layout, state, run, self._sizes)
            with np.errstate(all="ignore"):
                genomes = descent.sample(
                    subkey(int(state["keys"][run]), int(state["generation"][run]))
                )
            self._samples[run, : descent.size] = (genomes[:, : descent.genes] + 0.0).view(np.uint64)
            own = slice(count, count := count + descent.size)
            self._batch["rows"][own] = run * self._sizes[1] + np.arange(descent.size)
            self._batch["runs"][own] = run
        return count

    def tell(
        self,
        runs: np.ndarray,
        scores: np.ndarray,
        violations: np.ndarray | None,
        constraints: np.ndarray | None,
        /,
    ) -> bool:
        state, count = self._state, 0
        values = scores[:, None] if constraints is None else np.column_stack([scores, constraints])
        for run in runs.tolist():
            descent = _Descent(self._layout, state, run, self._sizes)
            size, own = descent.size, slice(count, count := count + descent.size)
            state["genomes"][run, :size] = self._samples[run, :size]
            state["scores"][run, :size, 0], state["scores"][run, size:] = scores[own], np.nan
            state["violations"][run] = 0
            if violations is not None:
                state["violations"][run, :size] = violations[own]
            with np.errstate(all="ignore"):
                on_line = descent.notes.phase == ON_LINE
                (descent.take_line if on_line else descent.take_probes)(values[own])
            state["notes"][run] = list(vars(descent.notes).values())
            state["generation"][run] += 1
        return bool((state["notes"][runs, 0] == ENDED).any())
