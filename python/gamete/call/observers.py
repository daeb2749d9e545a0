"""What looks on after each generation: the callback, the clock and the progress bar."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from tqdm.auto import tqdm

from gamete.loop import Search
from gamete.result import Result
from gamete.stopping import NEVER, Reason, Rules

Observer = Callable[[Search], None]


def calling_back(callback: Callable[[Result], Any], report: Callable[[Search], Result]) -> Observer:
    def observe(search: Search) -> None:
        try:
            answer = callback(report(search))
        except StopIteration:
            answer = True
        # Only booleans count: a callback that ends in `file.write(...)` returns a number by chance.
        if answer is True or answer is np.True_:
            search.stopper.stop(Reason.CALLBACK)
        elif isinstance(answer, (np.ndarray, list)) and _all_booleans(answer):
            _stop_marked_runs(search, np.asarray(answer).ravel())

    return observe


def _all_booleans(answer: np.ndarray | list[Any]) -> bool:
    if isinstance(answer, np.ndarray):
        return bool(answer.dtype == np.bool_)
    return bool(answer) and all(isinstance(item, (bool, np.bool_)) for item in answer)


def _stop_marked_runs(search: Search, marks: np.ndarray) -> None:
    runs = search.setup.runs or 1
    if len(marks) not in (1, runs):
        raise ValueError(
            f"the callback returned {len(marks)} booleans; expected one, or one for each run"
        )
    if marks.any():
        # A run of the user's may be several of the search's, as a picture's pixels are.
        search.stopper.stop(
            Reason.CALLBACK, np.flatnonzero(marks.repeat(search.task.runs // len(marks)))
        )


def stopping_at(deadline: float) -> Observer:
    def observe(search: Search) -> None:
        if time.monotonic() >= deadline:
            search.stopper.stop(Reason.SECONDS)

    return observe


class ProgressBar:
    """It counts what the budget counts or, given a number of `runs`, those that have ended."""

    def __init__(self, describe: Callable[[float], str], rules: Rules, runs: int | None) -> None:
        self._describe, self._shown = describe, 0.0
        self._by_evaluations = rules.generations == NEVER and rules.evaluations < NEVER
        total, unit = rules.generations, " generations"
        if runs or self._by_evaluations:
            total, unit = (runs, " runs") if runs else (rules.evaluations, " evaluations")
        self._bar: Any = tqdm(
            total=None if total == NEVER else total, unit=unit, unit_scale=total > 9999
        )

    def show(self, count: int, score: float | None) -> None:
        if score is not None:
            self._bar.set_postfix_str(self._describe(score), refresh=False)
        self._bar.update(count - self._bar.n)

    def __call__(self, search: Search, last: bool = False) -> None:
        if not last and time.monotonic() < self._shown + 0.1:
            return
        self._shown, record = time.monotonic(), search.up_to_date_record()
        scores = record.summary[:, 0] if search.task.noisy else record.best_score
        count = record.evaluations.mean() if self._by_evaluations else record.generation.max() - 1
        with np.errstate(all="ignore"):
            score = float(search.setup.objectives.as_given(scores.mean())[0])
        self.show(max(0, int(count)), score if search.task.objectives == 1 else None)

    def close(self) -> None:
        self._bar.close()
