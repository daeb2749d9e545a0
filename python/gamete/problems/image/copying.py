"""The problem of copying a picture. Each pixel is a run; they are searched a tile at a time."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gamete import backends
from gamete.algorithms.base import Task
from gamete.algorithms.ga import GA
from gamete.batches import Scores
from gamete.call.call import BYTES_AT_ONCE, Call
from gamete.evaluation.kernel import Evaluate
from gamete.loop import Search
from gamete.operators.crossover import OnePoint, Uniform
from gamete.operators.mutation import BitFlip
from gamete.operators.selection import Roulette, Tournament
from gamete.options import Options, uses_workers
from gamete.problem import BuiltInProblem
from gamete.problems.hamming import fingerprint
from gamete.problems.image.canvas import Canvas
from gamete.problems.image.fused import INDIVIDUALS, PIXEL_BITS, FusedSearch, fused_phase
from gamete.problems.image.tile import search_tile
from gamete.result import Result
from gamete.spaces import Bits
from gamete.support.checks import numeric_array, one_of, whole
from gamete.support.machine import require_memory
lazy from gamete.checkpoint.file import Saved

FUSED_TILE = 2**15
# A pixel's individuals and records, in the kernel, the record and a callback's result.
_BYTES_PER_PIXEL = 350


def _each(work: Callable[[range], None], items: list[range], threads: int) -> Iterator[range]:
    """Does the work on each item, and yields the items in order as they are done."""
    if threads == 1:
        for item in items:
            work(item)
            yield item
        return
    with ThreadPoolExecutor(threads) as executor:
        # On an error, closing this cancels the tiles that have not begun.
        for item, _ in zip(items, executor.map(work, items)):
            yield item


def _tiles(total: int, size: int, span: int) -> list[range]:
    """Ranges of at most `size`, none of which crosses a multiple of `span`."""
    return [
        range(first, min(first + size, start + span))
        for start in range(0, total, span)
        for first in range(start, start + span, size)
    ]


class ImageCopy(BuiltInProblem):
    """Every pixel of `image` has a GA of its own: 16 genomes of 24 bits, until one is exact.

    `image` has the shape (height, width, 3), and integers from 0 to 255. `result.x` is the copy,
    and `result.fun` its mean matching bits per pixel, 24 when exact. The preset `"classic"` is
    roulette, one-point crossover, a flip in 1% of children, and no elite.
    """

    finds_copies = False

    def __init__(self, image: Any, preset: str = "default") -> None:
        pixels = numeric_array("image", image)
        if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
            raise ValueError(f"image must have the shape (height, width, 3), not {pixels.shape}")
        if pixels.dtype != np.uint8:
            if pixels.dtype.kind not in "iu":
                raise TypeError(f"image must hold integers from 0 to 255, not {pixels.dtype}")
            if pixels.min() < 0 or pixels.max() > 255:
                raise ValueError(
                    f"image must hold integers from 0 to 255, not {pixels.min()} to {pixels.max()}"
                )
        self._bytes = np.zeros(pixels.size + 1, np.uint8)
        self._bytes[:-1].reshape(pixels.shape)[:] = pixels
        self._pixels, self._shape, self._preset = pixels.size // 3, pixels.shape, preset
        if one_of("preset", preset, ("default", "classic")) == "classic":
            algorithm = GA(
                INDIVIDUALS, Roulette(), OnePoint(1), BitFlip(per_child=1, children=0.01), elites=0
            )
            generations = 2000
        else:
            algorithm = GA(INDIVIDUALS, Tournament(3), Uniform(1), BitFlip(per_child=1), elites=1)
            generations = 10_000
        super().__init__(
            Bits(PIXEL_BITS),
            "maximize",
            algorithm=algorithm,
            generations=generations,
            target=PIXEL_BITS,
        )
        self.identity = {"preset": preset}

    def _targets(self, runs: range) -> np.ndarray:
        # Overlapping words, one from each pixel on, are far quicker to take than rows of 3 bytes.
        words = np.ndarray(self._pixels, "<u4", self._bytes, strides=3)
        first = runs.start % self._pixels
        taken = words[first : first + len(runs)]
        if len(taken) < len(runs):
            taken = words[np.arange(runs.start, runs.stop) % self._pixels]
        targets: np.ndarray = taken & 2**PIXEL_BITS - 1
        return targets

    def evaluator(self, task: Task, generations: np.ndarray) -> Evaluate:
        @functools.cache
        def targets() -> np.ndarray:
            return self._targets(range(task.first_run, task.first_run + task.runs)).astype(
                np.uint64
            )[:, None]

        matches = task.backend.matches
        return lambda batch, _: Scores(
            matches(batch.genomes, batch.rows, batch.runs, PIXEL_BITS, targets())
        )

    def describe(self, score: float) -> str:
        return f"accuracy {score / PIXEL_BITS:.3%}"

    def search(self, options: Options) -> Result:
        self.check(options)
        identity: Mapping[str, Any] = {"preset": self._preset}
        if options["checkpoint"] is not None:
            identity = {**identity, "picture": fingerprint(self._bytes), "shape": self._shape}
        if options["evaluations"] is not None:
            share = whole("evaluations", options["evaluations"], self._pixels) // self._pixels
            options = options | {"evaluations": share}
        with Call(self, self.space, self.direction, options, identity) as call:
            if call.saved and call.saved.format == 1:
                self._check_pixels(call.saved)
            return self._copy(call)

    def _check_pixels(self, saved: Saved) -> None:
        """Format 1 has no fingerprint of the picture, but each pixel's score depends on it."""
        best, scores = saved.arrays["record.best_genome"][:, 0], saved.arrays["record.best_score"]
        same = saved.header["parts"] == self._pixels
        if (
            not same
            or (
                PIXEL_BITS - np.bitwise_count(best ^ self._targets(range(len(best)))) != scores
            ).any()
        ):
            raise ValueError(f"the checkpoint {saved.path} was saved with a different picture")

    def _copy(self, call: Call) -> Result:
        setup, phase = call.setup, fused_phase(call.setup)
        total, canvas = (setup.runs or 1) * self._pixels, Canvas(setup, self._shape)
        size = FUSED_TILE if phase else max(1, BYTES_AT_ONCE // setup.bytes_per_run())
        if call.in_step:
            require_memory(total * _BYTES_PER_PIXEL, f"keeping {total:,} pixels in step")
            size = total
        bar = call.progress_bar(self.describe, total if size < total else None)
        # The kernel releases the interpreter's lock, so tiles can share the threads.
        threads = (
            setup.backend.threads
            if phase and size < total and setup.options["seconds"] is None
            else 1
        )
        if threads > 1:
            setup = setup.changed(backend=backends.load(setup.where[0], 1))

        # A picture in several tiles is neither saved nor watched, so no pixel needs a record.
        sums_suffice = bool(phase) and size < self._pixels and not uses_workers(setup.options)

        def copy_tile(runs: range) -> None:
            first, share = runs.start, runs.stop / total
            if phase and sums_suffice:
                search_tile(setup, runs, phase, self._targets(runs), call.deadline(share), canvas)
                return
            search = (
                FusedSearch(setup, runs, phase, self._targets(runs))
                if phase
                else Search(setup, runs, False)
            )
            report = functools.partial(canvas.result_with, first)
            canvas.paint(first, call.finish(search, report, bar if size >= total else None, share))

        tiles = _tiles(total, size, self._pixels if sums_suffice else total)
        try:
            for done in _each(copy_tile, tiles, threads):
                if bar and size < total:
                    bar.show(done.stop, canvas.mean_score())
        except BaseException as error:
            if threads > 1 or sums_suffice:
                vars(error)["result"] = canvas.result() if canvas.begun else None
            raise
        return call.checked(canvas.result())
