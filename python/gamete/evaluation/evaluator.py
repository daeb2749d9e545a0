"""Joins a search to its problem's scores."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gamete.backends.keys import subkeys
from gamete.engine.search import Search
from gamete.evaluation.functions import Scores
from gamete.problem import FIRST_CHECK, KernelProblem, Occasion, Problem

if TYPE_CHECKING:
    from gamete.evaluation.memo import Memo


class Evaluator:
    """`functions` calls the user's Python, here or elsewhere; None if there is none to call."""

    def __init__(
        self,
        search: Search,
        problem: Problem,
        functions: Callable[[np.ndarray, np.ndarray | None], Scores] | None,
        memo: Memo | None,
    ) -> None:
        self.search, self.memo, self.functions = search, memo, functions
        self._kernel = None
        if isinstance(problem, KernelProblem):
            units = search.first_unit + np.arange(search.teams.size) // search.setup.members
            self._kernel = problem.scorer(
                search.backend, units % problem.parts if problem.parts > 1 else 0 * units
            )

    def step(self) -> None:
        """Ask, evaluate, tell."""
        search = self.search
        count, brood = search.ask(), search.brood
        if self._kernel:
            genomes, scores = brood.genomes, brood.scores
            if (rows := len(search.active) * search.width) < len(scores):
                genomes, scores = genomes[:rows], scores[:rows]
            self._kernel(genomes, scores, search.active, self._this_generation)
        if not count:
            search.tell_nothing()
        elif self.memo:
            self.memo.evaluate(search, count, self._evaluate)
        elif self.functions is None:
            search.tell(None, None)
        else:
            search.tell(*self._evaluate(brood.pending[:count]))

    def _evaluate(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        brood = self.search.brood
        scores, violations = self.functions(brood.genomes, rows) if self.functions else (None, None)
        return brood.scores[rows, 0] if scores is None else scores, violations

    def _this_generation(self) -> Occasion:
        """A race's contenders share their worlds, which makes their comparison fair."""
        search = self.search
        rows = (
            search.active
            if search.setup.islands
            else search.active - search.active % search.setup.members
        )
        return self._occasion(rows, search.generation)

    def _occasion(self, rows: np.ndarray, generation: int) -> Occasion:
        return Occasion(subkeys(self.search.state.keys[rows], np.array([generation])), generation)

    def check(
        self, genomes: np.ndarray, rows: np.ndarray, round_: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores and violations, outside the search, for genomes of shape (rows, any, words)."""
        shape, flat = genomes.shape[:2], np.ascontiguousarray(genomes).reshape(-1, genomes.shape[2])
        scores, violations = self.functions(flat, None) if self.functions else (None, None)
        if scores is None:
            scores = np.empty((len(flat), 1))
        if self._kernel:
            self._kernel(flat, scores, rows, lambda: self._occasion(rows, FIRST_CHECK + round_))
        scores = scores.reshape(*shape, -1)
        scores[np.isnan(scores).any(axis=2)] = np.nan
        return scores, np.zeros(shape) if violations is None else violations.reshape(shape)
