"""A bounded memory of evaluated genomes. Each run has its own entries, so that it does not depend
on the others until the memory is full."""

import itertools

import numpy as np

from gamete.batches import CACHED, REJECTED, Batch, Scores
from gamete.evaluation.sheet import ScoreSheet, keys_of

MOST_BYTES = 2**28
# What a dict and two bytes objects take for an entry, beside its contents.
_OVERHEAD = 150


class Cache:
    def __init__(self, runs: int, words: int, objectives: int, retries: bool) -> None:
        """With `retries`, a failure may have been chance, so only a genome's second one is kept."""
        self.failed_once: set[bytes] | None = set() if retries else None
        self._words, self._objectives = words, objectives
        # From a run and a genome to the values, the violation and the constraints, oldest first.
        self._table: dict[bytes, bytes] = {}
        self._constraints = 0
        self.counts = np.zeros(runs, np.int64)

    def fill(self, sheet: ScoreSheet) -> None:
        """Enters what is known in a new sheet, and leaves each unknown genome open only once."""
        table, keys = self._table, keys_of(sheet.batch)
        hits = [place for place, key in enumerate(keys) if key in table]
        if hits:
            sheet.fill(hits, self._scores_of([table[keys[place]] for place in hits]))
        if len(set(keys)) < len(keys):
            firsts: dict[bytes, int] = {}
            for place in sheet.open.tolist():
                if (first := firsts.setdefault(keys[place], place)) != place:
                    sheet.repeats[0].append(place)
                    sheet.repeats[1].append(first)
            sheet.open = np.array(list(firsts.values()), np.int64)

    def _scores_of(self, entries: list[bytes]) -> Scores:
        rows, k = np.frombuffer(b"".join(entries)).reshape(len(entries), -1), self._objectives
        scores = Scores((rows[:, :k] if k > 1 else rows[:, 0]).copy())
        scores.violations = rows[:, k].copy() if rows[:, k].any() or self._constraints else None
        scores.constraints = rows[:, k + 1 :].copy() if self._constraints else None
        scores.sources = np.full(len(entries), CACHED, np.uint8)
        return scores

    def add(self, batch: Batch, scores: Scores) -> None:
        """Keeps the entries that did not come from here."""
        if scores.sources is not None:
            new = np.flatnonzero(scores.sources != CACHED)
            batch, scores = batch.take(new), scores.take(new)
        if self.failed_once is not None and np.isnan(scores.first).any():
            settled = self._settled(self.failed_once, batch, scores)
            batch, scores = batch.take(settled), scores.take(settled)
        self._store(batch, scores)

    def _settled(self, failed_once: set[bytes], batch: Batch, scores: Scores) -> np.ndarray:
        settled = ~np.isnan(scores.first)
        if scores.sources is not None:
            settled |= scores.sources == REJECTED
        failed = np.flatnonzero(~settled)
        for place, key in zip(failed, keys_of(batch.take(failed))):
            settled[place] = key in failed_once
            failed_once ^= {key}
        return np.flatnonzero(settled)

    def _store(self, batch: Batch, scores: Scores) -> None:
        if not batch.count:
            return
        if scores.constraints is not None and not self._constraints:
            self._constraints = scores.constraints.shape[1]
            unknown = np.full(self._constraints, np.nan).tobytes()
            self._table = {key: entry + unknown for key, entry in self._table.items()}
        rows = np.empty((batch.count, self._objectives + 1 + self._constraints))
        rows[:, : self._objectives] = scores.values.reshape(batch.count, -1)
        rows[:, self._objectives] = scores.violated
        if self._constraints:
            rows[:, self._objectives + 1 :] = scores.with_constraints(self._constraints).constraints
        self._table.update(zip(keys_of(batch), rows.view(f"V{rows[0].nbytes}").ravel().tolist()))
        np.add.at(self.counts, batch.runs, 1)
        most = max(100, MOST_BYTES // (8 * (self._words + 1) + rows[0].nbytes + _OVERHEAD))
        if len(self._table) > most:
            dropped = len(self._table) - 3 * most // 4
            self._table = dict(itertools.islice(self._table.items(), dropped, None))
            self.failed_once = self.failed_once and set()
            runs = np.frombuffer(b"".join(key[:8] for key in self._table), np.int64)
            self.counts = np.bincount(runs, minlength=len(self.counts))

    def entries(self) -> tuple[Batch, Scores] | None:
        """Oldest first."""
        if not self._table:
            return None
        keys = np.frombuffer(b"".join(self._table), np.uint64).reshape(-1, self._words + 1)
        scores = self._scores_of(list(self._table.values()))
        scores.sources = None
        return Batch(keys[:, 1:].copy(), keys[:, 0].astype(np.int64)), scores

    def first_failures(self) -> np.ndarray | None:
        """The run and the genome of each that has failed once, a row each."""
        keys = b"".join(sorted(self.failed_once or ()))
        return np.frombuffer(keys, np.uint64).reshape(-1, self._words + 1) if keys else None

    def replace(self, entries: tuple[Batch, Scores] | None) -> None:
        self._table.clear()
        self.counts[:] = self._constraints = 0
        if entries:
            batch, scores = entries
            distinct = list({key: place for place, key in enumerate(keys_of(batch))}.values())
            self._store(batch.take(distinct), scores.take(distinct))
