"""The kernels in vectorised NumPy: their readable specification, and the benchmarks' baseline."""

from typing import Any

import numpy as np

from gamete.backends import portable
from gamete.backends.costs import costs_of
from gamete.backends.layout import Layout
from gamete.backends.numpy import bits, coverage, pareto, parzen, rays, robby, turns
from gamete.backends.numpy.annealing import Annealer
from gamete.backends.numpy.cmaes import Cmaes
from gamete.backends.numpy.codec import Codec
from gamete.backends.numpy.descent import Descents
from gamete.backends.numpy.ga.engine import Engine
from gamete.backends.numpy.pixels import PixelGA
from gamete.backends.numpy.pyramid import Pyramids
from gamete.backends.numpy.record import Recorder
from gamete.backends.numpy.selection import select


class NumpyBackend:
    name = "numpy"
    threads = 1

    ga_engine = staticmethod(Engine)
    recorder = staticmethod(Recorder)
    cmaes = staticmethod(Cmaes)
    descents = staticmethod(Descents)
    annealer = staticmethod(Annealer)
    pyramids = staticmethod(Pyramids)
    promise = staticmethod(parzen.promise)
    pass_turns = staticmethod(turns.pass_turns)
    exp = staticmethod(portable.exp)
    pixel_ga = staticmethod(PixelGA)
    matches = staticmethod(bits.matches)
    hamming = staticmethod(bits.hamming)
    fronts = staticmethod(pareto.fronts)
    crowding = staticmethod(pareto.crowding)
    first_front = staticmethod(pareto.first_front)
    pick_by_gaps = staticmethod(coverage.pick_by_gaps)
    pick_by_volume = staticmethod(rays.pick_by_volume)
    nearest_rays = staticmethod(rays.nearest_rays)
    robby = staticmethod(robby.play)

    def codec(self, layout: Layout) -> Codec:
        return Codec(layout)

    def decoder(
        self, lengths: np.ndarray, low: np.ndarray, high: np.ndarray, gray: bool
    ) -> bits.Decoder:
        return bits.Decoder(lengths, low, high, gray)

    def select(
        self, selection: Any, scores: np.ndarray, maximize: bool, count: int, key: int
    ) -> np.ndarray:
        keys = np.array([key], np.uint64)
        return select(selection, costs_of(scores, maximize)[None], maximize, keys, count).ravel()
