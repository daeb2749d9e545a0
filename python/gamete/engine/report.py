"""Gathers the outcomes of a job's tiles into a `Result`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gamete.engine import history
from gamete.engine.outcome import Members, Outcome, fronts_of, members_of, outcome_of
from gamete.engine.search import Search
from gamete.engine.setup import Setup
from gamete.engine.stopping import MESSAGES, Reason
from gamete.machine import require_memory
from gamete.result import Columns, Result
from gamete.spaces.base import Reader

_VERDICTS = (
    "",
    "; the target was not met",
    "; no feasible genome was found",
    "; every evaluation gave NaN",
)
_MET, _MISSED, _INFEASIBLE, _FAILED = range(4)
_TEXTS = np.array(
    [[MESSAGES[reason] + verdict for verdict in _VERDICTS] for reason in Reason], object
)
# Where a run's parts end differently, the highest reason speaks for it, and the target last.
_SPEAKS_LAST = int(Reason.TARGET)


class Report:
    """`shape` is that of one run's answer, where its parts' answers are to be joined into one."""

    def __init__(self, setup: Setup, read: Reader, shape: tuple[int, ...] | None = None) -> None:
        self._setup, self._read, self._shape = setup, read, shape
        runs = setup.runs or 1
        layout = setup.space.layout
        per_part = 8 * layout.words if shape else layout.genes * layout.row_type.itemsize
        require_memory(setup.units * per_part + 100 * runs, f"the results of {setup.units:,} runs")
        self._answers: Any = None
        self._scores, self._violations = np.zeros(runs), np.zeros(runs)
        self._evaluations, self._generations, self._failures, self._reasons, self._verdicts = (
            np.zeros((5, runs), np.int64)
        )
        totals = self._totals = history.Totals(setup)
        self._histories: Callable[[], tuple[Columns, Columns | None]] = lambda: (
            totals.columns(),
            None,
        )
        self._members: Members | None = None
        self.units_added = 0

    def add(self, search: Search, outcome: Outcome | None = None) -> None:
        """Tiles come in order."""
        setup, state = self._setup, search.state
        outcome = outcome or outcome_of(search)
        first, count = search.first_unit, len(outcome.scores)
        self._add_answers(search, outcome)

        # In bytes, and by arithmetic: masks that are half set are slow to assign through.
        verdicts = np.maximum(
            (outcome.violations > 0) * np.uint8(_INFEASIBLE),
            np.isnan(outcome.scores) * np.uint8(_FAILED),
        )
        if search.rules.target is not None:
            verdicts = np.maximum(
                verdicts, ~search.rules.reached(outcome.scores, None, setup.maximize)
            )
        reasons = outcome.reasons
        if setup.parts > 1:
            reasons = (reasons + 1) * (reasons != _SPEAKS_LAST)
        runs = slice(first // setup.parts, (first + count - 1) // setup.parts + 1)
        starts = (
            np.maximum(np.arange(runs.start, runs.stop) * setup.parts - first, 0)
            if setup.parts > 1
            else None
        )
        for totals, values, fold in (
            (self._scores, outcome.scores, np.add),
            (self._violations, outcome.violations, np.add),
            (self._evaluations, outcome.evaluations, np.add),
            (self._failures, outcome.failures, np.add),
            (self._generations, outcome.generations, np.maximum),
            (self._reasons, reasons, np.maximum),
            (self._verdicts, verdicts, np.maximum),
        ):
            totals[runs] = (
                values if starts is None else fold(totals[runs], fold.reduceat(values, starts))
            )

        if search.tracked:
            table, generations = search.history, state.generation.copy()

            def histories() -> tuple[Columns, Columns | None]:
                columns = history.by_run(setup, table, generations)
                return history.over_runs(
                    {name: column.copy() for name, column in columns.items()}
                ), columns

            self._histories, self._members = histories, members_of(search)
        else:
            self._totals.add(search.history, state.generation, state.summary)
        self.units_added += count

    def _add_answers(self, search: Search, outcome: Outcome) -> None:
        if self._setup.objectives > 1:
            self._answers = self._answers or []
            self._answers.extend(fronts_of(search))
            return
        answers = outcome.genomes if self._shape is None else self._read(outcome.genomes, None)
        if self._answers is None:
            self._answers = np.zeros((self._setup.units, *answers.shape[1:]), answers.dtype)
        self._answers[search.first_unit :][: len(answers)] = answers

    @property
    def failed(self) -> np.ndarray:
        """Marks the runs with no score but NaN."""
        failed: np.ndarray = self._verdicts == _FAILED
        return failed

    @property
    def mean_score(self) -> float:
        return float(self._scores.sum()) / self.units_added

    def result(self) -> Result:
        """After an interruption, it has only the runs that were begun."""
        setup, read, kept = self._setup, self._read, self._members
        runs = -(-self.units_added // setup.parts)
        reasons, verdicts = self._reasons[:runs], self._verdicts[:runs]
        if setup.parts > 1:
            reasons = np.where(reasons == 0, _SPEAKS_LAST, reasons - 1)
        if self.units_added % setup.parts:
            reasons[-1] = Reason.INTERRUPTED
        x: Any
        fun: Any = self._scores[:runs] / setup.parts
        if setup.objectives > 1:
            x, fun = (
                [read(front.genomes, None) for front in self._answers],
                [front.scores for front in self._answers],
            )
            self._violations[:runs] = [front.violations.max(initial=0) for front in self._answers]
        elif self._shape is None:
            x = setup.space.split(read(self._answers[:runs], None))
        else:
            x = self._answers.reshape(-1, *self._shape)[:runs]
        fields = [
            x,
            fun,
            self._evaluations[:runs],
            self._generations[:runs],
            (verdicts == _MET) & (reasons != int(Reason.INTERRUPTED)),
            _TEXTS[reasons, verdicts],
            self._violations[:runs],
            self._failures[:runs],
        ]
        if setup.runs is None:
            fields = [
                x[0],
                fun[0] if setup.objectives > 1 else fun.item(),
                *(field.item() for field in fields[2:]),
            ]

        def members() -> tuple[Any, Any]:
            if kept is None:
                return None, None
            scored = [np.flatnonzero(~np.isnan(scores[:, 0])) for scores in kept.scores]
            genomes = [read(words, rows) for words, rows in zip(kept.genomes, scored)]
            scores = [
                (some if setup.objectives > 1 else some[:, 0])[rows]
                for some, rows in zip(kept.scores, scored)
            ]
            return (genomes[0], scores[0]) if setup.runs is None else (genomes, scores)

        arguments: list[Any] = [
            *fields,
            setup.seed,
            "maximize" if setup.maximize else "minimize",
            self._histories,
            members,
        ]
        return Result(*arguments)
