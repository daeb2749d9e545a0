"""What each row is measured against, and the figures that it must and should reach.

To add a row, file it with the `record` or `clock` fixture under the contender "native", and give
it a line in `_AIMS`. The manual shows it if a marked table matches its name: see `publish.py`.
"""

import fnmatch
import math
from typing import NamedTuple


class Aim(NamedTuple):
    """The row's figure is gamete's own, or its ratio to `reference`: the reference's over gamete's
    with `gain`. `higher` says which way is better. The reference is a pattern, and the best of the
    other contenders that match it counts."""

    reference: str | None = None
    floor: float | None = None
    goal: float | None = None
    gain: bool = False
    higher: bool = False

    def figure(self, figures):
        if self.reference is None:
            return figures["native"]
        peers = [name for name in figures if not name.startswith("native")]
        best = max if self.higher and not self.gain else min
        theirs = best(map(figures.get, fnmatch.filter(peers, self.reference)), default=math.nan)
        return theirs / figures["native"] if self.gain else figures["native"] / theirs

    def verdict(self, figure):
        for name, bar in (("goal", self.goal), ("floor", self.floor)):
            if bar is not None and (figure >= bar if self.higher else figure <= bar):
                return name
        return "" if self.floor is None or math.isnan(figure) else "SHORT"


def _faster(reference, floor=None, goal=None):
    return Aim(reference, floor, goal, gain=True, higher=True)


def _at_least(floor, goal=None):
    return Aim(floor=floor, goal=goal, higher=True)


def _at_most(floor, goal=None):
    return Aim(floor=floor, goal=goal)


# The first pattern that matches a row holds.
_AIMS = {
    # What the defaults find.
    "bbob/10-genes-100": _at_least(0.29, 0.40),
    "bbob/10-genes-300": _at_least(0.38, 0.55),
    "bbob/10-genes-1000": _at_least(0.61, 0.72),
    "bbob/10-genes-3000": _at_least(0.70, 0.78),
    "bbob/10-genes-10000": _at_least(0.80, 0.86),
    "bbob/20-genes-100": _at_least(0.25, 0.33),
    "bbob/20-genes-300": _at_least(0.32, 0.45),
    "bbob/20-genes-1000": _at_least(0.52, 0.62),
    "bbob/20-genes-3000": _at_least(0.65, 0.73),
    "bbob/20-genes-10000": _at_least(0.73, 0.80),
    "bbob/40-genes-1000": _at_least(0.38, 0.55),
    "bbob/40-genes-3000": _at_least(0.57, 0.68),
    "reals/rastrigin-30": _at_most(1e-3, 1e-8),
    "reals/MGH10-10000": _at_most(None, 1e-9),
    "reals/*-30000": _at_most(1e-6),
    "reals/*-15000": _at_most(None, 1e-9),
    "large/ellipsoid-500": Aim("* diagonal", 1),
    "large/ellipsoid-500-in-half": Aim("* diagonal", goal=1),
    "constrained/cec2006": _at_least(0.82, 0.95),
    "noisy/swing-up": Aim("pycma*", 0.95, 1.05, higher=True),
    "tuning/*": Aim("Optuna*", 1.2, 0.9),
    "linkage/traps": _at_most(40_000, 10_000),
    "linkage/hiff": _at_most(40_000, 10_000),
    "linkage/*": _at_most(200_000, 50_000),
    "bits/pbo": _at_least(19, 23),
    "discrete/scp42": _at_most(0.03, 0),
    "discrete/knapsack-1000": _at_most(0.004, 0.001),
    "discrete/knapsack-5000": _at_most(0.012, 0.002),
    "discrete/nug30": _at_most(0.01, 0.002),
    "discrete/ta011": _at_most(0.01, 0.003),
    "discrete/ta041": _at_most(0.022, 0.015),
    "discrete/*": _at_most(0.05, 0.02),
    "fronts/*": Aim("*", 0.97, 1, higher=True),
    "held-out-fronts/*": Aim("*", higher=True),
    "constrained-fronts/mean": _at_least(0.32, 0.40),
    "hypervolume/*": Aim("pymoo", 0.99, higher=True),
    "score/sines": _at_most(1e-9, 1e-11),
    "score/robby-default": _at_least(488.5, 490),
    "steps/robby-default": _at_most(2.5e10, 1e10),
    # Speed.
    "overhead/ga-*": _faster("genoxide*", 1.5, 4),
    "overhead/cmaes-10-reals": _faster("*CMA-ES", 1.2, 3),
    "overhead/cmaes-30-reals": _faster("*CMA-ES", 2, 5),
    "overhead/cmaes-100-reals": _faster("*CMA-ES", 4, 10),
    "overhead/default-10-reals": _faster("genoxide CMA-ES", 1, 3),
    "overhead/default-30-reals": _faster("genoxide CMA-ES", 2, 6),
    "overhead/default-*-bits": _faster("GA()", 0.5, 1),
    "compiled/tour": Aim("fitness alone", 4.5, 2.5),
    "compiled/rastrigin": _faster("genoxide", 1.3, 2),
    "compiled/two-threads": _faster("1 thread", 1.5, 1.9),
    "robby/avx512": _faster("plain C", 30, 50),
    "robby/avx2": _faster("plain C", 25, 35),
    "robby/baseline": _faster("plain C", 5, 8),
    "robby/classic-search": _faster("plain C", 50, 100),
    "robby-threads/*": _faster("1 thread", 1.7, 1.9),
    "built-in/hamming": _faster("genoxide", 6, 12),
    "built-in/pixels-textbook*": _faster("genoxide", 150, 400),
    "built-in/pixels*": _faster("genoxide", 200, 400),
    "whole/sines": _faster("genoxide", 1.3, 2),
    "library/rastrigin*": _faster("genoxide", 4, 10),
    "library/tour": _faster("genoxide", 3, 5),
    "library/*": _faster("genoxide", 2.5, 5),
    "whole/*": _faster("plain NumPy"),
    "kernel/*": _faster("numpy", 3, 10),
    "per-genome/*": Aim("bare loop", 2, 1.2),
    "busy/even-*": _at_least(0.80, 0.95),
    "busy/uneven-*": _at_least(0.85, 0.95),
    "wide-batch/*": Aim("narrow", 1),
    "workers/10ms": _faster("serial", 1.8),
    "dask-islands/1ms": _faster("serial", 1.7),
    "workers*": _faster("serial"),
    "dask*": _faster("serial"),
    "growth/nsga2*": Aim("a tenth", 15),
    "growth/*": Aim("a tenth", 12),
    "cost/import": _at_most(0.03),
    "cost/photograph-memory": _at_most(600),
    "*": Aim(),
}


def aim_of(row):
    return next(aim for pattern, aim in _AIMS.items() if fnmatch.fnmatchcase(row, pattern))
