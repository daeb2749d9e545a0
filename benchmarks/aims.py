"""What each row is measured against, and the figures that it must and should reach."""

import fnmatch
from typing import NamedTuple


class Aim(NamedTuple):
    """The row's figure is gamete's own, or its ratio to `reference`: the reference's over gamete's
    with `gain`. `higher` says which way is better."""

    reference: str | None = None
    floor: float | None = None
    goal: float | None = None
    gain: bool = False
    higher: bool = False

    def figure(self, figures):
        if self.reference is None:
            return figures["native"]
        ratio = figures["native"] / figures.get(self.reference, float("nan"))
        return 1 / ratio if self.gain else ratio

    def verdict(self, figure):
        if self.floor is None or figure != figure:
            return ""
        for name, bar in (("goal", self.goal), ("floor", self.floor)):
            if bar is not None and (figure >= bar if self.higher else figure <= bar):
                return name
        return "SHORT"


def _faster(reference, floor=None, goal=None):
    return Aim(reference, floor, goal, gain=True, higher=True)


# The first pattern that matches a row holds.
_AIMS = {
    "robby/avx512": _faster("plain C", 30, 50),
    "robby/avx2": _faster("plain C", 13, 20),
    "robby/baseline": _faster("plain C", 5, 8),
    "robby/classic-search": _faster("plain C", 50, 100),
    "robby-threads/*": _faster("1 thread", 1.7, 1.9),
    "built-in/sines": _faster("genoxide", 1.5, 3),
    "built-in/hamming": _faster("genoxide", 5, 12),
    "built-in/pixels*": _faster("genoxide", 100, 300),
    "library/rastrigin*": _faster("genoxide", 4, 10),
    "library/*": _faster("genoxide", 2.5, 5),
    "kernel/*": _faster("numpy", 3, 10),
    "per-genome/*": Aim("bare loop", 2, 1.2),
    "workers/10ms": _faster("serial", 1.8),
    "dask-islands/1ms": _faster("serial", 1.7),
    "workers*": _faster("serial"),
    "dask*": _faster("serial"),
    "growth/nsga2*": Aim("a tenth", 15),
    "growth/*": Aim("a tenth", 12),
    "cost/import": Aim(floor=0.03),
    "cost/photograph-memory": Aim(floor=600),
    "score/robby-default": Aim(floor=485, goal=490, higher=True),
    "excess/sines": Aim(floor=1e-9, goal=1e-11),
    "excess/rastrigin": Aim(floor=1e-3, goal=1e-8),
    "excess/*-30000": Aim(floor=1e-6),
    "excess/*-15000": Aim(floor=float("inf"), goal=1e-9),
    "excess/ta011": Aim(floor=0.01, goal=0.003),
    "excess/ta041": Aim(floor=0.03, goal=0.015),
    "excess/knapsack": Aim(floor=0.004, goal=0.001),
    "excess/*": Aim(floor=0.05, goal=0.02),
    "hypervolume/*": Aim("pymoo", 0.99, higher=True),
    "*": Aim(),
}


def aim_of(row):
    return next(aim for pattern, aim in _AIMS.items() if fnmatch.fnmatchcase(row, pattern))
