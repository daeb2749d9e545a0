"""What looks on between generations: the progress bar and the checkpoint's clock."""

from __future__ import annotations

import os
import time
from typing import Any

import numpy as np

from gamete.engine.search import Search
from gamete.engine.stopping import NEVER, Rules, champions
from gamete.evaluation.memo import Memo
from gamete.problem import Problem


class ProgressBar:
    """Counts finished runs when there are several tiles, and otherwise what the budget counts."""

    def __init__(self, problem: Problem, rules: Rules, units: int | None) -> None:
        from tqdm.auto import tqdm

        self._problem, self._shown = problem, 0.0
        self._by_evaluations = (
            rules.generations == NEVER and rules.evaluations < NEVER and problem.parts == 1
        )
        total, unit = (
            (rules.evaluations, " evaluations")
            if self._by_evaluations
            else (rules.generations, " generations")
        )
        if units:
            total, unit = units, " runs"
        self._bar: Any = tqdm(
            total=None if total == NEVER else total, unit=unit, unit_scale=total > 9999
        )

    def show(self, count: int, score: float | None) -> None:
        if score is not None:
            self._bar.set_postfix_str(self._problem.describe(score), refresh=False)
        self._bar.update(count - self._bar.n)

    def follow(self, search: Search, last: bool = False) -> None:
        if not last and time.monotonic() < self._shown + 0.1:
            return
        self._shown = time.monotonic()
        search.settle()
        setup, state = search.setup, search.state
        if setup.noisy:
            scores = state.summary[~state.retired, 0]
        else:
            scores = state.best_score[champions(state, search.teams, setup.maximize)]
        count = (
            state.evaluations.sum() // len(search.teams)
            if self._by_evaluations
            else state.generation.max() - 1
        )
        with np.errstate(all="ignore"):
            self.show(int(count), float(scores.mean()) if setup.objectives == 1 else None)

    def close(self) -> None:
        self._bar.close()


class Saver:
    """Saves once a second, or less often to keep saving under 5% of the time."""

    def __init__(self, path: str | os.PathLike[str], memo: Memo | None) -> None:
        self._path, self._memo = path, memo
        self._due = time.monotonic() + 1

    def save_if_due(self, search: Search) -> None:
        if time.monotonic() >= self._due:
            self.save(search)

    def save(self, search: Search) -> None:
        from gamete import checkpoint

        began = time.monotonic()
        checkpoint.save(self._path, search, self._memo)
        ended = time.monotonic()
        self._due = ended + max(1, 20 * (ended - began))
