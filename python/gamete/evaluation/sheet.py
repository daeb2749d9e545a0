"""A batch's scores as they come in from different places."""

import collections

import numpy as np

from gamete.batches import CACHED, Batch, Scores
from gamete.evaluation.ledger import Entries


def keys_of(batch: Batch) -> list[bytes]:
    """Each entry's run and genome, in a form for a dict."""
    table = np.empty((batch.count, batch.genomes.shape[1] + 1), np.uint64)
    table[:, 0], table[:, 1:] = batch.runs, batch.stored
    keys: list[bytes] = table.view(f"V{8 * table.shape[1]}").ravel().tolist()
    return keys


class ScoreSheet:
    """`open` has the places in the batch whose scores are still missing."""

    def __init__(self, batch: Batch) -> None:
        self.batch, self.open = batch, np.arange(batch.count)
        self.known: list[tuple[np.ndarray, Scores]] = []
        # The places of genomes that stand earlier in the batch too, and where.
        self.repeats: tuple[list[int], list[int]] = [], []

    @property
    def missing(self) -> Batch:
        return self.batch if len(self.open) == self.batch.count else self.batch.take(self.open)

    def fill(self, which: np.ndarray | list[int], scores: Scores) -> None:
        """Enters scores for some of the open places, named by their order among those."""
        self.known.append((self.open[which], scores))
        self.open = np.delete(self.open, which)

    def fill_from(self, entries: Entries, generations: np.ndarray) -> None:
        """Enters what was evaluated earlier for this very generation. Under noise, a genome may
        have been evaluated twice, so each entry serves once."""
        current = entries.generations == generations[entries.batch.runs]
        due = np.flatnonzero(current & np.isin(entries.batch.runs, self.batch.runs))
        waiting = collections.defaultdict(list)
        for key, entry in zip(keys_of(entries.batch.take(due[::-1])), due[::-1].tolist()):
            waiting[key].append(entry)
        keys = keys_of(self.missing) if waiting else []
        found = {k: waiting[key].pop() for k, key in enumerate(keys) if waiting.get(key)}
        if found:
            self.fill(list(found), entries.scores.take(list(found.values())))

    def completed(self, rest: Scores) -> Scores:
        """The whole batch's scores, given those of the open places."""
        copies, originals = self.repeats
        if not (self.known or copies):
            return rest
        parts = [*self.known, (self.open, rest)]
        joined = Scores.join([scores for _, scores in parts])
        order = np.empty(self.batch.count, np.int64)
        order[np.concatenate([places for places, _ in parts])] = np.arange(len(joined.values))
        order[copies] = order[originals]
        scores = joined.take(order)
        if copies:
            if scores.sources is None:
                scores.sources = np.zeros(len(order), np.uint8)
            scores.sources[copies] = CACHED
        return scores
