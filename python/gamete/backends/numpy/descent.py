"""A quasi-Newton descent on finite differences. `gamete.algorithms.local` describes the arrays.

It scores the probes of a gradient and points along a line, in turn or, in a wide batch, at once.
With constraints it is sequential quadratic programming (Powell, 1978).
"""

import numpy as np

from gamete.backends.keys import subkey
from gamete.backends.layout import Layout
from gamete.backends.numpy.linear import add_scaled, dot, sum_rows
from gamete.backends.numpy.probing import COARSE, ENDED, ON_LINE, PROBING, TRYING, Probing
from gamete.backends.numpy.quasi_newton import InverseHessian, constrained_step, make_conjugate


class _Descent(Probing):
    """What a run learns from a batch's scores."""

    def learn(self, values: np.ndarray) -> None:
        notes = self.notes
        if self.retreat_rows:
            notes.retreats = 0
        # The line's places are the anchor and then its rows.
        on_line = values[self.size - self.line_rows :]
        self.line_merits = np.array([self.merit(row) for row in (self.at_anchor, *on_line)])
        self.line_lengths, self.best = np.r_[0, self.lengths()], int(self.line_merits.argmin())
        if notes.blur > 0 and self.line_rows:
            self.blur_by(notes.blur * (0.7 if self.best else 0.5))
        elif notes.may_blur and notes.steps <= 3 and not self.constrained and self.has_ripples():
            self.blur_by(1)
        elif notes.phase == ON_LINE:
            self.take_line()
        else:
            self.take_probes(values)
        if notes.phase == ENDED and self.leap_has_failed():
            self.turn_back()

    def has_ripples(self) -> bool:
        merits = self.line_merits[1:]
        beside = np.maximum(merits[:-2], merits[2:])
        return bool((merits[1:-1] - beside > 1e-9 * np.abs(beside)).any())

    def blur_by(self, scales: float) -> None:
        """Probes that lie far apart see the trend beneath ripples, as in implicit filtering. Each
        such step has a new model, and they end once the probes are close."""
        self.go(self.line_lengths[self.best], PROBING)
        self.notes.blur = 0 if scales < 0.05 else scales
        self.forget_model()

    def forget_model(self) -> None:
        notes = self.notes
        notes.phase = PROBING
        notes.steps = notes.pairs = notes.differences = notes.troubles = 0
        notes.full_steps = notes.fallback = notes.may_blur = 0

    def merit(self, values: np.ndarray) -> float:
        """The score, plus each constraint's violation times its weight."""
        merit = sum_rows(np.r_[values[0], np.maximum(values[1:], 0) * self.weights[1:]])
        return merit if np.isfinite(merit) else np.inf  # type: ignore[return-value]

    def take_probes(self, values: np.ndarray) -> None:
        notes = self.notes
        if not notes.cursor:
            self.at_point[:] = values[0]
            if not self.accepts_point(self.merit(values[0])):
                if self.line_rows and notes.phase == ON_LINE:
                    self.take_line()
                return
        rows, sides, genes = self.probes()
        self.probed[:, sides, genes] = values[rows].T
        notes.cursor += self.size
        if notes.cursor > self.sides * len(self.free):
            notes.cursor = 0
            self.plan()

    def accepts_point(self, merit: float) -> bool:
        notes, before = self.notes, self.line_merits[0]
        if notes.phase == TRYING:
            # Its gradient is paid for, so half the gain of any line beside it is enough.
            good = before - merit > (before - self.line_merits[self.best]) / 2
            notes.phase = PROBING if good else ON_LINE
            if good:
                self.note_gain(before - merit, merit)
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

    def plan(self) -> None:
        notes, (slopes, curvatures) = self.notes, self.slopes()
        if notes.steps:
            if not self.constrained and notes.full_steps:
                # The slope that is left tells how far the step was from the line's minimum.
                left = dot(slopes[0], self.direction) / dot(self.gradient, self.direction)
                notes.full_steps = bool(-1 < left < 0.5)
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
        if not notes.blur and (notes.full_steps or self.line_is_free):
            self.go(notes.reach, TRYING)
        if not self.constrained and notes.steps % (len(self.free) + 8) == 0:
            self.end_lap()

    def end_lap(self) -> None:
        """Straight steps crawl along a narrow, curved valley. So after two laps of steps that went
        the same way with no sign of converging, it leaps ahead, and has a lap to regain the
        valley's floor. A lap's stride includes its leap, so leaps grow for as long as they pay."""
        if self.leap_has_failed():
            return self.turn_back()
        notes, here = self.notes, self.anchor
        stride = np.where(self.scales > 0, (here - self.milestone) / self.scales, 0)
        lengths = np.sqrt(dot(stride, stride) * dot(self.stride, self.stride))
        gain = notes.lap_score - self.at_anchor[0]
        straight = dot(stride, self.stride) > 0.95 * lengths
        notes.leapt = bool(straight and notes.lap_gain > 0 and gain > notes.lap_gain / 2)
        if notes.leapt:
            # The fitness is often flat on a bound, so a leap stops short of it.
            leap = 1.25 * (here - self.milestone)
            self.point[:] = here + leap.clip(0.75 * (self.low - here), 0.75 * (self.high - here))
            self.forget_model()
        self.milestone[:], self.stride[:] = here, stride
        notes.lap_score, notes.lap_gain = self.at_anchor[0], gain

    def leap_has_failed(self) -> bool:
        return bool(self.notes.leapt and not self.at_anchor[0] < self.notes.lap_score)

    def turn_back(self) -> None:
        self.point[:] = self.milestone
        self.forget_model()
        self.notes.leapt = self.notes.lap_gain = 0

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
            if not self.constrained:
                pairs = self.moves[: int(notes.pairs)], self.changes[: int(notes.pairs)]
                move, change = make_conjugate(move, change, *pairs)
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
        self.notes.retreats = found.consistent and self.plan_retreat(slopes, room)

    def plan_retreat(self, slopes: np.ndarray, room: tuple[np.ndarray, np.ndarray]) -> bool:
        """The descent nears the optimum from outside the constraints, where no point counts. So it
        also scores the shortest step to somewhat inside them. False if there is no such step, or no
        need."""
        sizes, levels = dot(np.abs(slopes[1:]), self.scales), self.at_point[1:]
        furthest = np.fmax.reduce((levels / sizes)[sizes > 0], initial=0)
        if not 1e-9 < furthest < np.inf:
            return False
        scoreless = np.vstack([np.zeros_like(slopes[0]), slopes[1:]])
        plain = InverseHessian(self.diagonal, self.moves[:0], self.changes[:0], False)
        found = constrained_step(plain, scoreless, levels + furthest / 2 * sizes, room, self.scales)
        self.retreat[:] = found.step
        return found.consistent and bool(dot(found.step, found.step) < np.inf)

    def take_line(self) -> None:
        notes, lengths, merits, best = self.notes, self.line_lengths, self.line_merits, self.best
        if not (gain := merits[0] - merits[best]) > 1e-15 * abs(merits[0]):
            return self.falter(merits[1] - merits[0] > 1e-10 * abs(merits[0]))
        self.go(lengths[best], PROBING)
        if not self.constrained and best < self.line_rows:
            self.go_to_vertex(merits[0] - 0.3 * gain)
        notes.full_steps = (
            lengths[best] == 1
            if self.constrained
            else self.line_is_dear and 0.5 <= notes.length <= 2
        )
        if lengths[best] > notes.reach / 20:
            notes.troubles = 0
        elif notes.steps > 2 and not self.constrained:
            # Tiny steps, time after time, are a sign of poor gradients.
            notes.troubles += 0.25
            notes.differences = max(notes.differences, notes.troubles > 0.4)
        self.note_gain(gain, merits[best])

    def go_to_vertex(self, enough: float) -> None:
        """That of the parabola through the best and its neighbours, which it must then beat."""
        around = slice(self.best - 1, self.best + 2)
        (a, b, c), (at_a, at_b, at_c) = self.line_lengths[around], self.line_merits[around]
        left, right = (at_b - at_a) / (b - a), (at_c - at_b) / (c - b)
        if a < (vertex := (a + b) / 2 - left * (c - a) / (2 * (right - left))) < c:
            self.go(vertex, PROBING)
            self.notes.fallback = b
            self.notes.expected = min(enough, (at_b + min(at_a, at_c)) / 2)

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
        self, layout: Layout, state: dict[str, np.ndarray], batch: dict[str, np.ndarray], width: int
    ) -> None:
        self._layout, self._state, self._batch = layout, state, batch
        self._samples = batch["genomes"].reshape(state["genomes"].shape)
        self._sizes = width, state["genomes"].shape[1]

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
                descent.learn(values[own])
            state["notes"][run] = list(vars(descent.notes).values())
            state["generation"][run] += 1
        return bool((state["notes"][runs, 0] == ENDED).any())
