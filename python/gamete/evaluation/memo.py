"""A bounded memory of evaluated genomes. Each population has its own, so that a run does not
depend on the others, nor an island on where it runs."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from gamete.engine.search import Search

_BYTES_PER_POPULATION = 2**27


class Memo:
    def __init__(self, words: int, objectives: int) -> None:
        self._words, self._objectives = words, objectives
        self._limit = max(1000, _BYTES_PER_POPULATION // (8 * (words + objectives) + 200))
        # By state row: from a genome's bytes to those of its scores and violation, oldest first.
        self.tables: dict[int, dict[bytes, bytes]] = defaultdict(dict)

    def evaluate(
        self,
        search: Search,
        count: int,
        evaluate: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | None]],
    ) -> None:
        """Makes one generation, evaluating only the pending rows that are not known."""
        brood, pending = search.brood, search.brood.pending[:count]
        slots = pending // search.plan.width
        genomes = brood.genomes[pending].view(f"V{8 * self._words}").ravel().tolist()
        wanted = list(zip(search.active[slots].tolist(), genomes))
        unknown: dict[tuple[int, bytes], int] = {}
        for i, (row, genome) in enumerate(wanted):
            if genome not in self.tables[row]:
                unknown.setdefault((row, genome), i)
        new = np.array(list(unknown.values()), np.int64)
        values = np.zeros((len(new), self._objectives + 1))
        if len(new):
            scores, violations = evaluate(pending[new])
            values[:, :-1] = scores.reshape(len(new), -1)
            values[:, -1] = 0 if violations is None else violations
        found = dict(zip(unknown, map(bytes, values)))
        told = np.frombuffer(
            b"".join(found.get(key) or self.tables[key[0]][key[1]] for key in wanted)
        )
        told = told.reshape(count, self._objectives + 1)
        brood.counts[:] = np.bincount(slots[new], minlength=len(brood.counts))
        search.tell(
            (told[:, :-1] if self._objectives > 1 else told[:, 0]).copy(), told[:, -1].copy()
        )
        for (row, genome), value in found.items():
            table = self.tables[row]
            table[genome] = value
            if len(table) > self._limit:
                self.tables[row] = dict(itertools.islice(table.items(), self._limit // 4, None))

    def arrays(self) -> dict[str, np.ndarray]:
        tables = self.tables.values()
        return {
            "rows": np.repeat(
                np.array(list(self.tables), np.int64), [len(table) for table in tables]
            ),
            "genomes": np.frombuffer(
                b"".join(b"".join(table) for table in tables), np.uint64
            ).reshape(-1, self._words),
            "values": np.frombuffer(b"".join(b"".join(table.values()) for table in tables)).reshape(
                -1, self._objectives + 1
            ),
        }

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        for row, genome, value in zip(arrays["rows"].tolist(), arrays["genomes"], arrays["values"]):
            self.tables[row][genome.tobytes()] = value.tobytes()
