"""Scored genomes that are kept: trials, and evaluations that no generation has taken in yet."""

from typing import NamedTuple

import numpy as np

from gamete.batches import Batch, Scores


class Entries(NamedTuple):
    """`generations` has the one that each genome was evaluated for."""

    batch: Batch
    scores: Scores
    generations: np.ndarray

    def take(self, places: np.ndarray | slice) -> Entries:
        return Entries(self.batch.take(places), self.scores.take(places), self.generations[places])


def joined(chunks: list[Entries]) -> Entries:
    if len(chunks) == 1:
        return chunks[0]
    batches, scores, generations = zip(*chunks)
    return Entries(Batch.join(batches), Scores.join(scores), np.concatenate(generations))


class Ledger:
    """Entries are never changed, so a copy of `chunks` is a snapshot."""

    def __init__(self) -> None:
        self.chunks: list[Entries] = []

    def add(self, batch: Batch, scores: Scores, generations: np.ndarray) -> None:
        """`generations` has the current one of every run."""
        if batch.count:
            part = batch.part if isinstance(batch.part, int) else batch.part.copy()
            own = Batch(batch.stored, batch.runs.copy(), part=part)
            self.chunks.append(Entries(own, scores, generations.take(batch.runs)))
        # Joining the latest now and then keeps small generations from costing more than their rows.
        if len(self.chunks) % 256 == 255 and self.chunks[-128].batch.count < 2048:
            self.chunks[-128:] = [joined(self.chunks[-128:])]

    def entries(self) -> Entries | None:
        self.chunks = [joined(self.chunks)] if self.chunks else []
        return self.chunks[0] if self.chunks else None

    def drop_before(self, generations: np.ndarray) -> Entries | None:
        """Forgets what was for the generations that have been made, and returns the rest."""
        if entries := self.entries():
            kept = np.flatnonzero(entries.generations >= generations[entries.batch.runs])
            if len(kept) < entries.batch.count:
                self.chunks = [entries.take(kept)] if len(kept) else []
        return self.entries()
