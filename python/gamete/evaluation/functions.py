"""Calling the user's fitness and constraints on stored genomes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gamete import backends
from gamete.evaluation.answers import (
    PLAIN_NUMBERS,
    scores_of,
    scores_of_one,
    violation_of_one,
    violations_of,
)
from gamete.spaces import Space
from gamete.spaces.base import Reader

Scores = tuple[np.ndarray | None, np.ndarray | None]


class Functions:
    """Each function gets a copy of its own. This is all that a worker process needs."""

    def __init__(
        self,
        space: Space,
        backend: tuple[str, int | None],
        fitness: Callable[[Any], Any] | None,
        constraints: Callable[[Any], Any] | None,
        vectorized: bool,
        objectives: int,
        joint: bool,
    ) -> None:
        self._space, self._backend = space, backend
        self._fitness, self._constraints = fitness, constraints
        self._vectorized, self._objectives, self._joint = vectorized, objectives, joint

    @functools.cached_property
    def _read(self) -> Reader:
        return self._space.reader(backends.load(*self._backend))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_read"}

    def __call__(self, genomes: np.ndarray, chosen: np.ndarray | None = None) -> Scores:
        count = len(genomes if chosen is None else chosen)
        scores = violations = None
        if self._fitness and not self._vectorized:
            checked = functools.partial(scores_of_one, self._objectives)
            scores = self._one_by_one(self._fitness, checked, self._objectives, genomes, chosen)
        elif self._fitness:
            answer = self._fitness(self._read(genomes, chosen))
            if self._joint:
                answer, values = answer
                violations = violations_of(values, count)
            scores = scores_of(answer, count, self._objectives)
        if self._constraints:
            if self._vectorized:
                values = self._constraints(self._read(genomes, chosen))
            else:
                values = self._one_by_one(self._constraints, violation_of_one, 1, genomes, chosen)
            violations = violations_of(values, count) + (0 if violations is None else violations)
        return scores, violations

    def _one_by_one(
        self,
        function: Callable[[Any], Any],
        checked: Callable[[Any], Iterable[float]],
        width: int,
        genomes: np.ndarray,
        chosen: np.ndarray | None,
    ) -> np.ndarray:
        answers: list[float] = []
        plain, usual = PLAIN_NUMBERS if width == 1 else frozenset(), None
        try:
            for genome in self._space.split(self._read(genomes, chosen)):
                answer = function(genome)
                if type(answer) is usual:
                    answers.append(answer)
                elif type(answer) in plain:
                    usual = type(answer)
                    answers.append(answer)
                else:
                    answers.extend(checked(answer))
        except Exception as error:
            # Read again, since the function may have written to its copy.
            row = len(answers) // width if chosen is None else chosen[len(answers) // width]
            culprit = self._space.split(self._read(genomes, np.array([row], np.int64)))[0]
            with np.printoptions(floatmode="unique"):
                error.add_note(f"while evaluating the genome {culprit!r}")
            raise
        return np.fromiter(answers, float, len(answers)).reshape((-1, width) if width > 1 else -1)
