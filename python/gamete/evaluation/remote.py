"""The two ways of sharing a search out: chunks of genomes, or whole epochs of islands."""

from __future__ import annotations

import dataclasses

import numpy as np

from gamete import backends
from gamete.backends.state import State
from gamete.engine.search import Search
from gamete.engine.setup import Setup
from gamete.engine.stopping import NEVER, Rules
from gamete.evaluation.evaluator import Evaluator
from gamete.evaluation.functions import Functions, Scores
from gamete.evaluation.memo import Memo
from gamete.evaluation.pools import Pool
from gamete.interrupts import uninterrupted
from gamete.problem import Problem

# Several chunks per worker even out slow genomes.
_CHUNKS_PER_WORKER = 4

Table = dict[bytes, bytes]


def in_chunks(pool: Pool, genomes: np.ndarray, chosen: np.ndarray | None) -> Scores:
    genomes = genomes if chosen is None else genomes[chosen]
    chunks = np.array_split(genomes, min(len(genomes), _CHUNKS_PER_WORKER * pool.size))
    answers = pool.map([(chunk,) for chunk in chunks])
    scores, violations = (
        None if parts[0] is None else np.concatenate(parts) for parts in zip(*answers)
    )
    return scores, violations


@dataclasses.dataclass(frozen=True)
class IslandTask:
    """Given one island's state, it makes generations up to `end`, as they would be at home."""

    setup: Setup
    problem: Problem
    functions: Functions | None
    backend: tuple[str, int | None]

    def __call__(
        self, state: State, unit: int, end: int, table: Table | None
    ) -> tuple[State, np.ndarray, Table | None]:
        alone = self.setup._replace(members=1, islands=None)
        search = Search(
            alone, backends.load(*self.backend), Rules(end - 1, idle=NEVER), state, True, unit
        )
        begin = int(state.generation[0])
        memo = None
        if table is not None:
            memo = Memo(alone.space.layout.words, alone.objectives)
            memo.tables[0] = table
        evaluator = Evaluator(search, self.problem, self.functions, memo)
        while search.advance():
            evaluator.step()
        return state, search.history[begin:end, 0], memo.tables[0] if memo else None


def run_epoch(pool: Pool, search: Search, memo: Memo | None) -> None:
    """An island's generations, up to the next that needs all islands together, are one task."""
    begin, end, rows = search.generation, search.epoch_end, search.active.tolist()
    work = [
        (
            search.state.take(np.array([row])),
            search.first_unit + row // search.setup.members,
            end,
            dict(memo.tables[row]) if memo else None,
        )
        for row in rows
    ]
    results = pool.map(work)
    with uninterrupted():
        for row, (state, summaries, table) in zip(rows, results):
            search.state.put(np.array([row]), state)
            if search.tracked:
                search.history[begin:end, row] = summaries
            else:
                search.history[begin:end] += summaries
            if memo:
                memo.tables[row] = table
        search.generation = end
