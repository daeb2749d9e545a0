"""Calling the user's fitness and constraints on stored genomes."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete import backends
from gamete.batches import Batch, Scores
from gamete.evaluation.answers import PLAIN_INTEGERS, PLAIN_NUMBERS
from gamete.evaluation.reading import AnswerReader, AnswerRows, Answers, Failure, error_text
lazy from gamete.backends.protocol import Backend
lazy from gamete.evaluation.kernel import Evaluate

Function = Callable[..., Any]
# Takes what was finished of a batch when an error ended it.
Salvage = Callable[[Batch, Scores], None]


class Functions:
    """Each function gets a copy of its own. This is all that a worker needs."""

    # The errors that count as a failed evaluation.
    tolerated: tuple[type[BaseException], ...] = ()

    def __init__(
        self,
        reading: AnswerReader,
        backend: tuple[str, int | None],
        vectorized: bool,
        args: tuple[Any, ...],
        **functions: Function | None,
    ) -> None:
        """`functions` are named as the fields of `Answers`."""
        self.reading, self._backend, self.vectorized = reading, backend, vectorized
        self._functions: dict[str, Function] = {
            name: (lambda x, function=function: function(x, *args)) if args else function
            for name, function in functions.items()
            if function is not None
        }
        self.has_constraints = bool(self._functions.keys() - {"fitness"})
        self._alone = None if self.has_constraints else self._functions.get("fitness")
        # A first batch of this size could not show whether a list holds rows or columns.
        several = reading.objectives.count > 1 and "fitness" in self._functions
        self._square_size = reading.objectives.count if several else -1

    def _read(self, genomes: np.ndarray, rows: np.ndarray) -> Any:
        """The first call puts the backend's own reader in this method's place."""
        self.read_with(backends.load(*self._backend))
        return self._read(genomes, rows)

    def read_with(self, backend: Backend) -> None:
        self._read = self.reading.space.reader(backend)  # type: ignore[method-assign, assignment]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_read"}

    def __call__(self, batch: Batch, salvage: Salvage | None = None) -> Scores:
        if self.vectorized:
            return self.at_once(batch)
        return self._one_by_one(batch, [self._genomes(batch) for _ in self._functions], salvage)

    def evaluator(self, salvage: Salvage) -> Evaluate:
        if self.vectorized:
            return self.at_once
        return lambda batch, checks: self(batch, salvage if checks is None else None)

    def at_once(self, batch: Batch, checks: object = None) -> Scores:
        if batch.count == self._square_size:
            return Scores.join([self(batch.take(part)) for part in (slice(1), slice(1, None))])
        try:
            if alone := self._alone:
                answer = alone(self._read(batch.genomes, batch.rows))
            else:
                answer = self._all([self._read(batch.genomes, batch.rows) for _ in self._functions])
                self._clear_up_lists(answer, batch)
        except self.tolerated as error:
            return self._isolate(batch, error)
        self._square_size = -1
        return self.reading.of_batch(answer, batch.count, "the fitness returned")

    def _clear_up_lists(self, answers: Answers, batch: Batch) -> None:
        """The answer for a single genome shows how to read a square list of constraints."""
        lists = self.reading.lists
        for name, source in zip(("constraints", "equalities"), self.reading.sources):
            if lists.is_unclear(getattr(answers, name), batch.count, source):
                single = self._functions[name](self._read(batch.genomes, batch.rows[:1]))
                lists.oriented(single, 1, source)

    def _all(self, copies: Any) -> Answers:
        named = zip(self._functions.items(), copies)
        return Answers(**{name: function(genomes) for (name, function), genomes in named})

    def _isolate(self, batch: Batch, error: BaseException) -> Scores:
        """Halves a batch that raised, so that only the genomes that are to blame fail."""
        if batch.count == 1:
            return self.reading.of_each([Failure(error_text(error))])
        halves = np.array_split(np.arange(batch.count), 2)
        return Scores.join([self(batch.take(half)) for half in halves])

    def _tolerantly(self, function: Function, genome: Any) -> Any:
        try:
            return function(genome)
        except self.tolerated as error:
            return Failure(error_text(error))

    def _genomes(self, batch: Batch) -> Any:
        return self.reading.space.split(self._read(batch.genomes, batch.rows))

    def _one_by_one(self, batch: Batch, inputs: list[Any], salvage: Salvage | None) -> Scores:
        """`inputs` has, for each function, what it is to be called with for each genome."""
        function, table = self._alone or self._all, AnswerRows(self.reading)
        genomes = inputs[0] if self._alone else zip(*inputs)
        if self.tolerated:
            function = functools.partial(self._tolerantly, function)
        values, usual, objectives = table.values, None, self.reading.objectives.count
        try:
            for genome in genomes:
                answer = function(genome)
                if type(answer) is usual:
                    values.append(answer)
                elif type(answer) in PLAIN_NUMBERS and objectives == 1:
                    usual = type(answer)
                    table.may_hold_integers |= usual in PLAIN_INTEGERS
                    values.append(answer)
                else:
                    table.add(answer)
        except BaseException as error:
            done = len(values) // objectives
            if isinstance(error, (Exception, SystemExit)) and done < batch.count:
                error.add_note(f"while evaluating {self.spell(batch.take([done]))}")
            if salvage and done:
                salvage(batch.take(slice(done)), table.scores())
            raise
        return table.scores()

    def spell(self, batch: Batch) -> str:
        """Names the genome, or the first of several, for an error's message."""
        others = f" or one of {batch.count - 1} others" if batch.count > 1 else ""
        with np.printoptions(floatmode="unique"):
            return f"the genome {self._genomes(batch.take([0]))[0]!r}{others}"
