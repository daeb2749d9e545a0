"""From whatever the user's functions return to `Scores`."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple
lazy import traceback

import numpy as np

from gamete.batches import Columns, Scores
from gamete.evaluation.answers import (
    FLOAT,
    Score,
    check_integers,
    constraints_of,
    constraints_of_one,
    scores_of,
    scores_of_one,
    violations_of,
)
from gamete.evaluation.lists import ListReader
from gamete.evaluation.objectives import Objectives
from gamete.spaces import Space
from gamete.support.checks import shown

# What a table of trials has beside the genes, the objectives and the extras.
TRIAL_COLUMNS = ("evaluation", "run", "violation", "error")
_ABSENT: Any = ...


class Answers(NamedTuple):
    """Of several functions. With no fitness among them, the score is 0."""

    fitness: Any = _ABSENT
    constraints: Any = _ABSENT
    equalities: Any = _ABSENT


class Failure(NamedTuple):
    """In place of an answer, under `on_error="nan"`."""

    text: str


def error_text(error: BaseException) -> str:
    text = traceback.format_exception_only(error)[0].strip()
    said = getattr(error, "stderr", None)  # By a program that `subprocess` ran.
    said = said.decode(errors="replace") if isinstance(said, bytes) else said
    return f"{text} {said.strip()}" if said and isinstance(said, str) else text


class AnswerReader:
    def __init__(
        self, space: Space, objectives: Objectives, tolerance: float, kind: str = "constraints"
    ) -> None:
        self.sources = f"the {kind} returned", "the equalities returned"
        self.space, self.objectives, self._tolerance = space, objectives, tolerance
        self._sound_names: set[str] = set()
        self.lists = ListReader()

    def fields(self, answer: Any) -> tuple[Any, list[Any], list[Any], dict[str, Any]]:
        """The score, the answers that hold constraints, those that hold equalities, the extras."""
        constraints, equalities = [], []
        if type(answer) is Answers:
            constraints += [] if answer.constraints is _ABSENT else [answer.constraints]
            equalities += [] if answer.equalities is _ABSENT else [answer.equalities]
            answer = answer.fitness
        if not isinstance(answer, Score):
            return self.objectives.in_order(answer), constraints, equalities, {}
        if not self._sound_names.issuperset(answer.extras):
            self._check_names(answer.extras)
        for given, own in ((constraints, answer.constraints), (equalities, answer.equalities)):
            given[:0] = [] if own is None else _listed(own)
        return self.objectives.in_order(answer.score), constraints, equalities, answer.extras

    def _check_names(self, extras: dict[str, Any]) -> None:
        taken = (*TRIAL_COLUMNS, "fun", *self.objectives.columns)
        for name in extras:
            if name.lower().startswith(("constraint", "equalit", "inequalit")) and "_" not in name:
                raise TypeError(f"a Score has constraints= and equalities=, but no {name}=")
            if name in taken or self.space.names_a_gene(name):
                raise ValueError(
                    f"a Score's extra cannot be named {name!r}: trials have that column"
                )
        self._sound_names.update(extras)

    def of_batch(self, answer: Any, count: int, source: str) -> Scores:
        """From what vectorized functions return for `count` genomes."""
        usual = type(answer) is np.ndarray and answer.dtype is FLOAT and answer.ndim == 1
        if usual and len(answer) == count and self.objectives.count == 1:
            return Scores(-answer if self.objectives.negated else answer.copy())
        if type(answer) is Answers:
            answer = Answers(
                answer.fitness,
                self.lists.oriented(answer.constraints, count, self.sources[0]),
                self.lists.oriented(answer.equalities, count, self.sources[1]),
            )
        score, constraints, equalities, extras = self.fields(answer)
        if score is _ABSENT:
            score = np.zeros((count, self.objectives.count))
        score = self.lists.oriented(score, count, source)
        scores = Scores(
            self.objectives.minimised(scores_of(score, count, self.objectives.count, source))
        )
        if constraints or equalities:
            self.constrain(
                scores,
                [constraints_of(given, count, self.sources[0]) for given in constraints],
                [constraints_of(given, count, self.sources[1]) for given in equalities],
            )
        if extras:
            scores.extras = {name: _column(name, given, count) for name, given in extras.items()}
        return scores

    def of_each(self, answers: Iterable[Any]) -> Scores:
        """From what functions of one genome return, for each of some."""
        table = AnswerRows(self)
        for answer in answers:
            table.add(answer)
        return table.scores()

    def constrain(
        self, scores: Scores, constraints: list[np.ndarray], equalities: list[np.ndarray]
    ) -> None:
        summed = constraints + [np.abs(h) - self._tolerance for h in equalities]
        scores.violations = violations_of(summed[0] if len(summed) == 1 else np.hstack(summed))
        columns = constraints + [side - self._tolerance for h in equalities for side in (h, -h)]
        scores.constraints = columns[0] if len(columns) == 1 else np.hstack(columns)
        if not scores.constraints.shape[1]:
            scores.constraints = None


class AnswerRows:
    """The answers for one genome after another. All but the scores are kept by row."""

    __slots__ = ("_constraints", "_extras", "_reading", "may_hold_integers", "values")

    def __init__(self, reading: AnswerReader) -> None:
        self._reading, self.may_hold_integers = reading, False
        self.values: list[Any] = []
        self._constraints: dict[int, list[list[float]]] = {}
        self._extras: dict[int, dict[str, Any]] = {}

    def add(self, answer: Any) -> None:
        objectives = self._reading.objectives.count
        row = len(self.values) // objectives
        if type(answer) is Failure:
            self._extras[row] = {"error": answer.text}
            return self.values.extend([np.nan] * objectives)
        score, constraints, equalities, extras = self._reading.fields(answer)
        values = [0.0] * objectives if score is _ABSENT else scores_of_one(score, objectives)
        if constraints or equalities:
            self._constraints[row] = [
                [value for given in kind for value in constraints_of_one(given, source)]
                for kind, source in zip((constraints, equalities), self._reading.sources)
            ]
        if extras:
            # The fitness may fill the same array or list again for the next genome.
            self._extras[row] = {
                name: copy.copy(extra) if isinstance(extra, (np.ndarray, list, dict)) else extra
                for name, extra in extras.items()
            }
        self.may_hold_integers = True
        self.values.extend(values)

    def scores(self) -> Scores:
        listed, objectives = self.values, self._reading.objectives
        if self.may_hold_integers and not -(2**53) <= min(listed) <= max(listed) <= 2**53:
            check_integers(listed, "the fitness returned")
        values = np.fromiter(listed, float, len(listed))
        scores = Scores(
            objectives.minimised(
                values.reshape(-1, objectives.count) if objectives.count > 1 else values
            )
        )
        if self._constraints:
            self._reading.constrain(scores, [self._rows(0, scores)], [self._rows(1, scores)])
        if self._extras:
            scores.extras = self._extra_columns(len(scores.values))
        return scores

    def _rows(self, kind: int, scores: Scores) -> np.ndarray:
        """A genome with fewer constraints than others meets the rest, unless it has failed."""
        width = max(len(both[kind]) for both in self._constraints.values())
        rows = [self._constraints.get(row, [[], []])[kind] for row in range(len(scores.values))]
        if min(map(len, rows)) < width:
            fills = np.where(np.isnan(scores.first), np.nan, 0).tolist()
            rows = [row + [fill] * (width - len(row)) for row, fill in zip(rows, fills)]
        return np.array(rows, float)

    def _extra_columns(self, count: int) -> Columns:
        columns: Columns = {}
        for row, extras in self._extras.items():
            for name, extra in extras.items():
                if name not in columns:
                    columns[name] = np.full(count, None)
                columns[name][row] = extra
        return columns


def _listed(given: Any) -> list[Any]:
    """In `constraints=[g, h]`, each array holds one or more constraints, vectorized or not.
    Telling rows from columns by their lengths would go wrong wherever both are the same."""
    listed = type(given) is list and any(type(g) is np.ndarray and g.ndim for g in given)
    return given if listed else [given]


def _column(name: str, given: Any, count: int) -> np.ndarray:
    listed = isinstance(given, (list, tuple))
    column = (
        np.fromiter(given, object, len(given)) if listed else np.array(given, ndmin=int(count == 1))
    )
    if column.shape[:1] != (count,):
        raise ValueError(
            f"the Score's extra {name!r} is {shown(given)}; "
            f"expected a row for each of {count} genomes"
        )
    return column
