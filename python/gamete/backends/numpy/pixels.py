"""A genetic algorithm for each pixel of a picture: 16 genomes of 24 bits.

A cell is a genome under its distance from the target. All pixels' tournaments have the same
entrants; crossover masks and flips are drawn for each pixel by itself.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from gamete.backends.ga_arrays import Plan
from gamete.backends.keys import subkey, subkeys
from gamete.backends.numpy.mutation import hit_thresholds
from gamete.backends.numpy.random import Purpose, draws

_BITS, _INDIVIDUALS, _DISTANCE_AT = 24, 16, 26
_GENOME = np.uint32(2**_BITS - 1)


def _happens(words: np.ndarray, share: float) -> np.ndarray:
    chosen: np.ndarray = words > 2**32 - 1 - int(share * 2**32)
    return chosen


def _two_bits(words: np.ndarray) -> np.ndarray:
    """The masks of a bit from each half of a word, along a new second axis."""
    halves = np.stack([words & 0xFFFF, words >> 16], axis=1)
    masks: np.ndarray = np.uint32(1) << (halves * _BITS >> 16)
    return masks


def _first_best(cells: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    best: np.ndarray = cells[0]
    for rival in cells[1:]:
        best = np.where(rival | _GENOME < best, rival, best)
    return best


def _blank_record(pixels: int) -> SimpleNamespace:
    return SimpleNamespace(
        best_genome=np.zeros((pixels, 1), np.uint64),
        best_score=np.full(pixels, np.nan),
        summary=np.zeros((pixels, 4)),
        generation=np.zeros(pixels, np.int64),
        evaluations=np.zeros(pixels, np.int64),
    )


class PixelGA:
    def __init__(
        self,
        plan: Plan,
        state: dict[str, np.ndarray],
        record: Any,
        targets: np.ndarray,
        key: int,
        first_pixel: int,
        close_enough: int,
    ) -> None:
        self._plan, self._cells, self._pixels = plan, state["cells"], state["pixels"]
        self._sums_stopped, record = record is None, record or _blank_record(len(targets))
        self._record, self._key, self._enough = record, key, close_enough - _BITS
        self._targets = targets[self._pixels]
        self._keys = subkeys(key, first_pixel + self._pixels.astype(np.int64)).astype(np.uint32)
        self._generation = int(record.generation.max())

    def _words(self, purpose: Purpose, count: int, first: int = 0) -> np.ndarray:
        """Random words of shape (count, pixels). The fresh offset makes one pixel's uniform and
        independent, and the fresh factor sets the pixels' higher bits apart."""
        streams = draws(self._shared, purpose, count, first)[0][:, None]
        factors, offsets = streams.astype(np.uint32), (streams >> 32).astype(np.uint32)
        words: np.ndarray = self._keys[self._live] * factors + offsets
        return words

    def step(self, totals: np.ndarray, /) -> int:
        record, plan = self._record, self._plan
        self._shared = np.array([subkey(subkey(self._key, 2**64 - 1), self._generation)], np.uint64)
        self._live = np.flatnonzero(~(record.best_score[self._pixels] <= self._enough))
        blocks, lanes = np.divmod(self._live, self._cells.shape[2])
        if self._generation:
            cells = np.ascontiguousarray(self._cells[blocks, :, lanes].T)
            children = self._mutated(self._crossed(self._selected(cells)))
            if plan.elites:
                children[-1] = _first_best(cells)
        else:
            children = self._words(Purpose.SAMPLE, _INDIVIDUALS) >> 8
        children &= _GENOME
        distances = np.bitwise_count(children ^ self._targets[self._live])
        cells = distances.astype(np.uint32) << _DISTANCE_AT | children
        self._cells[blocks, :, lanes] = cells.T

        runs, leaders = self._pixels[self._live], _first_best(cells)
        spent = _INDIVIDUALS + self._generation * plan.children
        spread = [distances.min(axis=0), distances.mean(axis=0), distances.max(axis=0)]
        summary = np.column_stack([*(np.array(spread) - _BITS), np.full(len(runs), spent)])
        better = ~(summary[:, 0] >= record.best_score[runs])
        record.best_genome[runs[better], 0] = leaders[better] & _GENOME
        record.best_score[runs[better]] = summary[better, 0]
        self._generation += 1
        record.generation[runs], record.evaluations[runs] = self._generation, spent
        record.summary[runs, :4] = summary
        totals[:] = [*(record.summary if self._sums_stopped else summary).sum(axis=0), np.nan]
        return int(np.count_nonzero(record.best_score[runs] > self._enough))

    def paint(self, colours: np.ndarray, /) -> int:
        colours[:] = self._record.best_genome.view(np.uint8)[:, :3]
        return int(self._record.best_score.sum())

    def update_record(self) -> None:
        """Each step has written it."""

    def _selected(self, cells: np.ndarray) -> np.ndarray:
        selection = self._plan.selection
        if selection.kind == "tournament":
            words = draws(self._shared, Purpose.SHUFFLE, _INDIVIDUALS)
            return _first_best(
                cells[words >> 4 * np.arange(selection.size, dtype=np.uint64)[:, None] & 15]
            )
        scores = _BITS - (cells >> _DISTANCE_AT)
        ends = np.where(scores.any(axis=0), scores, 1).cumsum(axis=0, dtype=np.uint32)
        pointers = (self._words(Purpose.SELECT, _INDIVIDUALS) >> 9) * ends[-1] >> 23
        return np.take_along_axis(cells, (pointers[:, None] >= ends).sum(axis=1), axis=0)

    def _crossed(self, parents: np.ndarray) -> np.ndarray:
        crossover, pairs = self._plan.recipes[0].crossover, _INDIVIDUALS // 2
        exchanged = self._words(Purpose.CROSS, pairs) >> 8
        if crossover.kind == "one_point":
            exchanged = ~np.uint32(0) << 1 + (exchanged * (_BITS - 1) >> _BITS)
        if crossover.rate < 1:
            exchanged *= _happens(self._words(Purpose.WHETHER_TO_CROSS, pairs), crossover.rate)
        children: np.ndarray = parents ^ (exchanged & (parents[::2] ^ parents[1::2])).repeat(
            2, axis=0
        )
        return children

    def _mutated(self, children: np.ndarray) -> np.ndarray:
        mutation = self._plan.recipes[0].mutation
        if mutation.per_child:
            flips = _two_bits(self._words(Purpose.MUTATE, _INDIVIDUALS // 2)).reshape(
                children.shape
            )
            if mutation.children < 1:
                flips *= _happens(self._words(Purpose.SITES, _INDIVIDUALS), mutation.children)
            children ^= flips
            return children
        luck = self._words(Purpose.SITES, _INDIVIDUALS)
        rate = 1 / _BITS if mutation.rate is None else mutation.rate
        for hit, threshold in enumerate(hit_thresholds(rate, _BITS)):
            if not (has := luck > threshold - 1).any():
                break
            if hit % 2 == 0:
                bits = _two_bits(self._words(Purpose.MUTATE, _INDIVIDUALS, hit // 2 * _INDIVIDUALS))
            children ^= bits[:, hit % 2] * has
        return children
