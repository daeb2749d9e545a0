"""Calling the user's functions where some are compiled.

A kernel calls those on the whole batch, and writes their numbers to a table. If there is anything
else, such as an exception, an extra or a function that is not compiled, the answers are replayed
through the loop for Python functions. So both kinds have the same checks and messages.
"""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from gamete import backends
from gamete.backends.native import NativeBackend
from gamete.batches import Batch, Scores
from gamete.evaluation.answers import Score
from gamete.evaluation.compiled.base import Compiled, MachineCode
from gamete.evaluation.functions import Function, Functions, Salvage
from gamete.evaluation.kernel import Evaluate
from gamete.evaluation.reading import AnswerReader
from gamete.spaces import Mixed
from gamete.support.machine import thread_count
lazy from gamete.evaluation.compiled.records import records_of
lazy from gamete.evaluation.compiled.table import Table


def functions_of(
    reading: AnswerReader,
    backend: tuple[str, int | None],
    vectorized: bool,
    args: tuple[Any, ...],
    **functions: Function | None,
) -> Functions:
    """The arguments are those of `Functions`."""
    compiled = {name: given for name, given in functions.items() if isinstance(given, Compiled)}
    if compiled and vectorized:
        raise ValueError("a compiled function takes one genome, so leave out vectorized=True")
    # On the NumPy backend too, so that both refuse the same functions.
    codes = _machine_codes(reading, backend, args, compiled) if compiled else {}
    if codes and backend[0] == "native":
        return CompiledFunctions(reading, backend, args, functions, codes)
    return Functions(reading, backend, vectorized, args, **functions)


def _machine_codes(
    reading: AnswerReader,
    backend: tuple[str, int | None],
    args: tuple[Any, ...],
    functions: dict[str, Compiled],
) -> dict[str, MachineCode]:
    space = reading.space
    blank = space.reader(backends.load(*backend))(
        np.zeros((1, space.layout.words), np.uint64), None
    )
    genome = (records_of(blank) if isinstance(space, Mixed) else blank)[0]
    codes = {name: function.machine_code(genome, args) for name, function in functions.items()}
    return {name: code for name, code in codes.items() if code}


def _detached(answer: Any) -> Any:
    """An array in an answer may be a view of memory that the next evaluation overwrites."""
    if isinstance(answer, Score):
        fields = (answer.score, answer.constraints, answer.equalities)
        extras = {name: _detached(extra) for name, extra in answer.extras.items()}
        return Score(*map(_detached, fields), **extras)
    if isinstance(answer, Mapping):  # Numba's own dicts cannot be copied.
        return {key: _detached(item) for key, item in answer.items()}
    return answer if isinstance(answer, (float, int, type(None))) else copy.deepcopy(answer)


def _replay(answer: Any) -> Any:
    if isinstance(answer, BaseException):
        raise answer
    return answer


class CompiledFunctions(Functions):
    def __init__(
        self,
        reading: AnswerReader,
        backend: tuple[str, int | None],
        args: tuple[Any, ...],
        functions: dict[str, Function | None],
        codes: dict[str, MachineCode],
    ) -> None:
        super().__init__(reading, backend, False, args, **functions)
        self._given, self._codes = (args, functions), codes
        self._functions |= dict.fromkeys(codes, _replay)
        self._alone = self._alone and _replay
        self._all_compiled = len(codes) == len(self._functions)
        self._table = Table(codes, reading, {})
        threads = backend[1] if all(code.thread_safe for code in codes.values()) else 1
        addresses = np.array([code.addresses for code in codes.values()], np.uint64)
        self._call = NativeBackend(thread_count(threads)).caller(addresses, _detached).call

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process, which compiles for itself."""
        return _remade, (self.reading, self._backend, *self._given), {"tolerated": self.tolerated}

    def __copy__(self) -> CompiledFunctions:
        other = object.__new__(CompiledFunctions)
        vars(other).update(vars(self))
        return other

    def evaluator(self, salvage: Salvage) -> Evaluate:
        table, read, call, tolerant = self._table, self._read, self._call, bool(self.tolerated)
        if not (table.is_bare and self._alone) or isinstance(self.reading.space, Mixed):
            return super().evaluator(salvage)
        columns, negated = table.columns, self.reading.objectives.negated

        def evaluate(batch: Batch, checks: np.ndarray | None) -> Scores:
            """The usual case, where each Python call costs as much as an evaluation."""
            numbers = call(read(batch.genomes, batch.rows), columns, tolerant)
            if type(numbers) is tuple:
                return self._replayed(batch, salvage if checks is None else None, table, *numbers)
            return Scores(-numbers if negated else numbers)

        return evaluate

    def __call__(self, batch: Batch, salvage: Salvage | None = None) -> Scores:
        table, genomes = self._table, self._read(batch.genomes, batch.rows)
        genomes = records_of(genomes) if type(genomes) is dict else genomes
        numbers = self._call(genomes, table.columns, bool(self.tolerated))
        if type(numbers) is tuple:
            return self._replayed(batch, salvage, table, *numbers)
        if self._all_compiled and table.has_all_objectives:
            return table.scores(numbers)
        return self._replayed(batch, salvage, table, numbers, batch.count, {}, None)

    def _replayed(
        self,
        batch: Batch,
        salvage: Salvage | None,
        table: Table,
        numbers: np.ndarray,
        finished: int,
        others: dict[tuple[int, int], Any],
        interruption: BaseException | None,
    ) -> Scores:
        """`others` has the exceptions and the answers that are not in `numbers`, by row and
        function."""
        answers, names = table.answers(numbers[:finished]), list(self._codes)
        others = {place: answer for place, answer in others.items() if place[0] < finished}
        for (row, function), answer in others.items():
            answers[names[function]][row] = answer
        done = batch if finished == batch.count else batch.take(slice(finished))
        if interruption and not (self._all_compiled and finished):
            raise interruption
        inputs = [
            answers[name] if name in answers else self._genomes(done) for name in self._functions
        ]
        scores = self._one_by_one(done, inputs, salvage)
        if finished < batch.count or interruption:
            if salvage:
                salvage(done, scores)
            raise interruption or MemoryError("an answer of a compiled function could not be kept")
        self._table = table.fitted_to({names[k]: answer for (_, k), answer in others.items()})
        return scores


def _remade(
    reading: AnswerReader,
    backend: tuple[str, int | None],
    args: tuple[Any, ...],
    functions: dict[str, Function | None],
) -> Functions:
    return functions_of(reading, backend, False, args, **functions)
