"""The step to the minimum of a quadratic model, with or without linear constraints."""

from typing import NamedTuple

import numpy as np

from gamete.backends.numpy.linear import add_scaled, dot

MOST_ACTIVE = 256


class InverseHessian:
    """It is never formed, but applied by the two-loop recursion (Nocedal, 1980) over the last
    `moves` and the gradient's `changes`. A gene whose `diagonal` entry is 0 stays put."""

    def __init__(self, diagonal: np.ndarray, moves: np.ndarray, changes: np.ndarray, bold: bool):
        movable = self._movable = diagonal > 0
        moves, changes = np.where(movable, moves, 0), np.where(movable, changes, 0)
        products, rises = dot(moves, changes), dot(changes * diagonal, changes)
        lengths = dot(moves / np.where(movable, diagonal, 1), moves)
        kept = products > 1e-10 * np.sqrt(rises * lengths)
        self._pairs = list(zip(moves[kept], changes[kept], products[kept]))
        # Directions that no step has explored count as the flattest that any has found.
        ratios = (lengths / products if bold else products / rises)[kept]
        self._diagonal = diagonal * (ratios.max() if len(ratios) else 1)

    def __call__(self, vector: np.ndarray) -> np.ndarray:
        vector = np.where(self._movable, vector, 0)
        parts = []
        for move, change, product in reversed(self._pairs):
            parts.append(dot(move, vector) / product)
            vector = vector - parts[-1] * change
        vector = vector * self._diagonal
        for move, change, product in self._pairs:
            vector = vector + (parts.pop() - dot(change, vector) / product) * move
        return np.asarray(vector)


def make_conjugate(
    move: np.ndarray, change: np.ndarray, moves: np.ndarray, changes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Takes from a new pair its share of each of the last pairs, for as long as one quadratic fits
    both. The model then learns as much from rough step lengths as from exact ones."""
    for old_move, old_change in zip(moves[::-1], changes[::-1]):
        own, old = dot(move, change), dot(old_move, old_change)
        a, b = dot(move, old_change), dot(old_move, change)  # On a quadratic, these are equal.
        rest = own - a * b / old
        if not (rest > 1e-3 * own and (a - b) * (a - b) < 3e-3 * old * rest):
            break
        move, change = move - a / old * old_move, change - a / old * old_change
    return move, change


class Step(NamedTuple):
    step: np.ndarray
    multipliers: np.ndarray
    force: np.ndarray  # The Lagrangian's gradient, with the bounds' share.
    consistent: bool  # Whether the linear constraints can all be met.


class _ActiveSet:
    """The constraints that are met exactly, and the Cholesky factor of their Gram matrix."""

    def __init__(self, capacity: int, padded: int) -> None:
        self.numbers: list[int] = []
        self.normals, self.images = np.zeros((2, capacity, padded))
        self.levels, self.multipliers = np.zeros((2, capacity))
        self._lower = np.zeros((capacity, capacity + -capacity % 8))
        self._pivots = np.zeros(capacity)

    def _forward(self, right: np.ndarray) -> np.ndarray:
        solved = np.zeros(self._lower.shape[1])
        for j, entry in enumerate(right):
            solved[j] = (entry - dot(self._lower[j], solved)) / self._pivots[j]
        return solved

    def factorise_from(self, first: int) -> None:
        """A little is added to the diagonal, so that constraints may depend on each other."""
        for i in range(first, len(self.numbers)):
            *gram, own = dot(self.normals[: i + 1], self.images[i])
            self._lower[i] = self._forward(np.array(gram))
            rest = own - dot(self._lower[i], self._lower[i])
            self._pivots[i] = np.sqrt((rest if rest > 0 else 0) + 1e-12 * own)

    def settle(self, step: np.ndarray) -> np.ndarray:
        """Meets them all, dropping those whose multiplier falls to 0. A second pass refines."""
        passes = 0
        while passes < 2 and (count := len(self.numbers)):
            shifts = self._forward(dot(self.normals[:count], step) + self.levels[:count])[:count]
            for j in reversed(range(count)):
                shifts[j] /= self._pivots[j]
                shifts[:j] -= shifts[j] * self._lower[j, :j]
            multipliers = self.multipliers[:count]
            shares = np.where(multipliers + shifts < 0, -multipliers / shifts, 1)
            first = int(shares.argmin())
            multipliers += shares[first] * shifts
            step, passes = (
                add_scaled(step, -shares[first] * shifts, self.images[:count]),
                passes + 1,
            )
            if shares[first] < 1:
                del self.numbers[first]
                for array in (self.normals, self.images, self.levels, self.multipliers):
                    array[first : count - 1] = array[first + 1 : count]
                self.factorise_from(first)
                passes = 0
        return step


def constrained_step(
    inverse: InverseHessian,
    slopes: np.ndarray,
    levels: np.ndarray,
    room: tuple[np.ndarray, np.ndarray],
    scales: np.ndarray,
) -> Step:
    """`slopes` has the gradients of the score and then of the constraints, whose values are
    `levels`. `room` has the least and the greatest step of each gene.

    A dual active-set method (Goldfarb and Idnani, 1983): from the free minimum, it keeps adding
    the most violated constraint.
    """
    step, count, padded = -inverse(slopes[0]), len(levels), len(scales)
    capacity, sizes = min(padded + 8, MOST_ACTIVE), dot(np.abs(slopes[1:]), scales)
    active, ignored = _ActiveSet(capacity, padded), list[int]()
    all_levels, all_sizes = np.r_[levels, -room[1], room[0]], np.r_[sizes, scales, scales]

    def excesses(slack: float) -> np.ndarray:
        """By how many scales each constraint is missed, or 0 if only by rounding."""
        excess = np.r_[dot(slopes[1:], step), step, -step] + all_levels
        terms = np.r_[dot(np.abs(slopes[1:]), np.abs(step)), np.abs(step), np.abs(step)]
        missed = (excess > slack * (terms + np.abs(all_levels))) & (all_sizes > 0)
        return np.where(missed, excess / all_sizes, 0)

    for _ in range(3 * capacity):
        missed, place = excesses(1e-14), len(active.numbers)
        missed[active.numbers + ignored] = 0
        if place == capacity or not missed[number := int(missed.argmax())] > 0:
            break
        side, gene = divmod(number - count, padded)
        normal = slopes[1 + number] if side < 0 else (np.arange(padded) == gene) * (1.0 - 2 * side)
        active.normals[place], active.images[place] = normal, inverse(normal)
        if not dot(normal, active.images[place]) > 0:
            ignored.append(number)
            continue
        active.numbers.append(number)
        active.levels[place], active.multipliers[place] = all_levels[number], 0
        active.factorise_from(place)
        step = active.settle(step)
    multipliers, place = np.zeros(len(all_levels)), len(active.numbers)
    multipliers[active.numbers] = active.multipliers[:place]
    force = add_scaled(slopes[0], active.multipliers[:place], active.normals[:place])
    consistent = not (excesses(1e-6)[active.numbers] > 1e-9).any()
    return Step(step.clip(*room), multipliers[:count], force, consistent)
