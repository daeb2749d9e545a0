"""The parameter-less population pyramid (Goldman and Punch, 2014), with several climbers at once.
`gamete.algorithms.linkage` describes the arrays."""

import math

import numpy as np

from gamete.backends.costs import beats
from gamete.backends.keys import subkey
from gamete.backends.layout import Layout
from gamete.backends.numpy.ga.breeding import sample
from gamete.backends.numpy.linkage_tree import learn_linkage
from gamete.backends.numpy.random import Purpose, below, draw, row_keys
from gamete.backends.numpy.storage import pack, symbols_of

NEWCOMER, HILL_CLIMBING = -2, -1
_MOST_SYMBOLS_TRIED, _MOST_DONORS_TRIED = 8, 32


class _Ascent:
    """A climber's `stage` is the level that it mixes with, or one of the two before. Its `note` has
    the changes since the last gain while it climbs hills, and later whether it has gained."""

    def __init__(self, layout: Layout, state: dict[str, np.ndarray], run: int, number: int) -> None:
        self.layout, self.alphabet = layout, layout.alphabet or 2
        self.tries = min(self.alphabet - 1, _MOST_SYMBOLS_TRIED)
        key = subkey(int(state["keys"][run]), int(state["generation"][run]))
        self.key = row_keys(np.array(key, np.uint64), 1, number)
        self.genome, self.candidate = (
            state["genomes"][run, number],
            state["candidates"][run, number],
        )
        self.score, self.violation = (
            state["scores"][run, number],
            state["violations"][run, number, None],
        )
        self.members, self.levels, self.trees = (
            state[name][run] for name in ("members", "levels", "trees")
        )
        self.stage, self.cursor, self.start, self.stride, self.note = state["climbers"][
            run, number
        ].tolist()

    def judge(self, score: np.ndarray, violation: np.ndarray) -> None:
        """Mixing also takes what is just as good, which lets it drift across plateaus."""
        better = bool(beats(score, violation, self.score, self.violation)[0])
        worse = bool(beats(self.score, self.violation, score, violation)[0])
        if self.stage == NEWCOMER or better or (self.stage >= 0 and not worse):
            self.genome[:], self.score[:], self.violation[:] = self.candidate, score, violation
        if self.stage != NEWCOMER:
            self.note = self.note | better if self.stage >= 0 else 1 if better else self.note + 1
            return
        drawn, genes = draw(self.key, Purpose.SHUFFLE), self.layout.genes
        self.stage, self.cursor, self.note = HILL_CLIMBING, 0, 0
        self.start, self.stride = below(drawn, genes).item(), 1 + below(drawn >> 32, genes).item()
        while math.gcd(self.stride, genes) > 1:  # So that it visits all the genes.
            self.stride += 1

    def members_of(self, level: int) -> np.ndarray:
        members: np.ndarray = self.members[level, : self.levels[level, 0]]
        return members

    def propose(self) -> None:
        if self.stage == HILL_CLIMBING:
            if self.note < self.layout.genes * self.tries:
                return self.change_a_gene()
            self.enter(0, True)
        while 0 <= self.stage < len(self.levels) and self.levels[self.stage, 0]:
            if self.mix_in_a_cluster(self.stage):
                return
            self.enter(self.stage + 1, self.note > 0)
        self.stage, self.candidate[:] = NEWCOMER, sample(self.layout, self.key)[0]

    def change_a_gene(self) -> None:
        turn, shift = divmod(self.cursor, self.tries)
        if self.tries + 1 < self.alphabet:
            shift = below(draw(self.key, Purpose.MUTATE), self.alphabet - 1).item()
        symbols, gene = (
            symbols_of(self.layout, self.genome),
            (self.start + turn * self.stride) % self.layout.genes,
        )
        symbols[gene] = (symbols[gene] + 1 + shift) % self.alphabet
        self.candidate[:], self.cursor = pack(self.layout, symbols[None])[0], self.cursor + 1

    def enter(self, level: int, advanced: bool) -> None:
        """Goes on to a level, and joins it if the genome is an advance that is new."""
        self.stage, self.cursor, self.start, self.stride, self.note = level, 0, 0, 0, 0
        known = np.concatenate([self.members_of(other) for other in range(len(self.levels))])
        if (
            not advanced
            or level >= len(self.levels)
            or np.isnan(self.score[0])
            or (known == self.genome).all(axis=1).any()
        ):
            return
        (added, before, _), places = self.levels[level] + (1, 0, 0), self.members.shape[1]
        self.members[level, (added - 1) % places], self.levels[level, 0] = self.genome, added
        # A few more members change little, and learning is dear.
        if added > max(1, before + min(before, places) // 8):
            order, clusters = learn_linkage(symbols_of(self.layout, self.members_of(level)))
            self.trees[level, : len(order) + 2 * len(clusters)] = [*order, *np.ravel(clusters)]
            self.levels[level, 1:] = added, len(clusters)

    def mix_in_a_cluster(self, level: int) -> bool:
        """Copies the next cluster from a member that differs there. False if no cluster is left."""
        genes, members = self.layout.genes, self.members_of(level)
        order, clusters = self.trees[level, :genes], self.trees[level, genes:].reshape(-1, 2)
        while (number := self.cursor) < self.levels[level, 2]:
            self.cursor += 1
            marks = np.zeros((1, genes), np.int64)
            marks[0, order[clusters[number, 0] :][: clusters[number, 1]]] = (
                2**self.layout.gene_bits - 1
            )
            first = below(draw(self.key, Purpose.DONORS, level * 2 * genes + number), len(members))
            donors = members[
                (first + np.arange(min(len(members), _MOST_DONORS_TRIED))) % len(members)
            ]
            changes = (donors ^ self.genome) & pack(self.layout, marks)
            if changes.any():
                self.candidate[:] = self.genome ^ changes[changes.any(axis=1).argmax()]
                return True
        return False


class Pyramids:
    def __init__(self, layout: Layout, state: dict[str, np.ndarray]) -> None:
        self._layout, self._state = layout, state

    def climb(
        self, runs: np.ndarray, scores: np.ndarray | None, violations: np.ndarray | None, /
    ) -> bool:
        state, count = self._state, self._state["genomes"].shape[1]
        violated = np.zeros(len(runs) * count) if violations is None else violations
        for row, run in enumerate(runs.repeat(count).tolist()):
            ascent = _Ascent(self._layout, state, run, row % count)
            if scores is not None:
                ascent.judge(scores[row, None], violated[row, None])
            ascent.propose()
            state["climbers"][run, row % count] = (
                ascent.stage,
                ascent.cursor,
                ascent.start,
                ascent.stride,
                ascent.note,
            )
        state["generation"][runs] += 1
        added = state["levels"][runs, :, 0]
        return bool(added[:, -1].any() or (added + count > state["members"].shape[2]).any())
