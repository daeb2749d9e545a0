"""Times many sizes and settings, to find cliffs. Arguments are patterns that choose the rows.

Each row has nanoseconds per gene on one thread, then the times of two threads, AVX2 and the NumPy
backend as multiples of that.
"""

import fnmatch
import functools
import os
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np

import gamete as gm
from gamete._core.cpu import instruction_sets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from calls import CALLS, arguments_for
from cases import CROSSOVERS, MUTATIONS, SELECTIONS
from published import G_OURS

SPACES = {
    "bits": gm.Bits,
    "symbols": lambda genes: gm.Symbols(genes, 5),
    "reals": lambda genes: gm.Reals([(0, 1)] * genes),
    "integers": lambda genes: gm.Integers([(0, 99)] * genes),
    "binary_reals": lambda genes: gm.BinaryReals([(0, 1)] * genes, bits=12),
    "permutation": gm.Permutation,
    "mixed": lambda genes: gm.Mixed(
        **{f"x{k}": gm.Real(1, 9, log=k % 2 > 0) for k in range(genes)}
    ),
}
SIZES = [(7, 1), (7, 37), (7, 100_000), (333, 3), (333, 70), (333, 3000), (10**6, 1), (10**5, 70)]
GENERATIONS = 12


def _ends(batch):
    if isinstance(batch, dict):
        return batch["x0"]
    return batch[..., 0] * 1.0 + 0.37 * batch[..., -1]


def _search(space, fitness=_ends, **options):
    """A call that returns the number of genes that it bred."""

    def run(**compute):
        settings = {"generations": GENERATIONS, "vectorized": True} | options | compute
        result = gm.minimize(fitness, space, seed=0, **settings)
        size = getattr(options.get("algorithm"), "population", None)
        bred = np.sum(result.nit + 1) * size if size else np.sum(result.nfev)
        return bred * space.layout.genes * options.get("islands", 1)

    return run


def _ask_and_tell(space, size, **compute):
    run = gm.Run(space, gm.GA(size, elites=1), seed=0, **compute)
    for _ in range(GENERATIONS):
        run.tell(_ends(run.ask()))
    return GENERATIONS * size * space.layout.genes


def _kernel(name, arrays, **compute):
    CALLS[name](*arrays, **compute)
    return arrays[0].size


def _robby(problem, count, **compute):
    rng = np.random.default_rng(0)
    changes = rng.random((count, 243)) < 0.05
    problem.evaluate(np.where(changes, 4, problem.parse(G_OURS)), 0, **compute)
    return count * problem.sessions * problem.rules.steps


def _copy(side, preset, **compute):
    picture = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    gm.solve(gm.problems.ImageCopy(picture, preset), generations=GENERATIONS, **compute)
    return side * side * GENERATIONS * 16 * 24


def rows():
    for name, make in SPACES.items():
        for size, genes in SIZES:
            if name != "mixed" or genes < 100:
                yield (
                    f"size/{name}/{size}x{genes}",
                    _search(make(genes), algorithm=gm.GA(size, elites=1)),
                )
        for genes in (5, 70):
            yield f"default/{name}/{genes}", _search(make(genes), generations=100)
        yield f"ask-tell/{name}", functools.partial(_ask_and_tell, make(70), 333)
    for name in ("bits", "reals", "permutation"):
        space = SPACES[name](70)
        parts = {
            "crossover": CROSSOVERS[space.layout.family],
            "mutation": MUTATIONS[space.layout.family],
        }
        if name == "bits":
            parts |= {
                "selection": SELECTIONS,
                "survival": [gm.Best(), gm.Best(distinct=True), gm.OneToOne()],
                "elites": [2, 300],
            }
        for part, operators in parts.items():
            for operator in operators:
                yield (
                    f"{part}/{name}/{operator}",
                    _search(space, algorithm=gm.GA(3000, **{part: operator})),
                )
    space, textbook = SPACES["reals"](20), gm.GA(333, elites=1)
    for name, options in {
        "none": {},
        "noisy": {"noisy": True},
        "cache": {"cache": True},
        "islands": {"islands": 8},
        "constraints": {"constraints": lambda x: x[:, :3] - 0.5},
        "repair": {"repair": lambda x: x},
        "callback": {"callback": lambda now: now.fun < 0},
        "per-genome": {"vectorized": False, "fitness": lambda x: x[0]},
        "per-genome-constraints": {
            "vectorized": False,
            "fitness": lambda x: x[0],
            "constraints": lambda x: [x[1], x[2]],
        },
    }.items():
        yield f"option/{name}", _search(space, algorithm=textbook, **options)
    for kind in (gm.NSGA2, gm.NSGA3):
        for objectives, size in ((2, 7), (2, 30_000), (3, 100), (3, 30_000), (8, 100), (8, 5000)):
            options = {"algorithm": kind(size), "objectives": objectives, "generations": 4}
            yield (
                f"{kind.__name__}/{objectives}/{size}",
                _search(
                    space,
                    lambda x, k=objectives: (
                        x[:, :k] / (0.1 + x[:, :k].sum(axis=1, keepdims=True)) * (1 + x[:, -1:])
                    ),
                    **options,
                ),
            )
    for runs in (1, 30, 1000, 2000, 10**6):
        yield f"runs/textbook/{runs}", _search(gm.Bits(40), algorithm=gm.GA(7, elites=1), runs=runs)
        yield f"runs/default/{runs}", _search(SPACES["reals"](3), runs=runs)
    for name in CALLS:
        for count, genes in ((7, 5), (200_000, 5), (7, 100_000)):
            yield (
                f"kernel/{name}/{count}x{genes}",
                functools.partial(_kernel, name, arguments_for(name, count, genes)),
            )
    for shape in ((3, 5), (9, 9), (10, 10), (12, 12), (20, 20), (32, 32), (128, 128)):
        problem = gm.problems.Robby(1000, rows=shape[0], columns=shape[1])
        yield f"robby/grid/{shape[0]}x{shape[1]}", functools.partial(_robby, problem, 50)
    for sessions, count in ((1, 2000), (10, 2000), (100, 200), (600, 200), (10**5, 1)):
        yield (
            f"robby/sessions/{sessions}",
            functools.partial(_robby, gm.problems.Robby(sessions), count),
        )
    for preset in ("default", "classic"):
        for side in (3, 50, 700):
            yield f"image/{preset}/{side}", functools.partial(_copy, side, preset)


def nanoseconds(run, isa="", **compute):
    times, end = [], time.perf_counter() + 0.05
    with mock.patch.dict(os.environ, GAMETE_ISA=isa):
        while time.perf_counter() < end:
            began = time.perf_counter()
            genes = run(**compute)
            times.append(time.perf_counter() - began)
    return min(times) * 1e9 / genes, min(times)


def main(patterns):
    print(f"{'':62}{'ms':>9}{'ns/gene':>9}{'2 threads':>10}{'AVX2':>7}{'NumPy':>7}")
    for name, run in rows():
        if not any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns):
            continue
        own, seconds = nanoseconds(run, threads=1)
        others = [
            nanoseconds(run, threads=2)[0],
            nanoseconds(run, "avx2", threads=1)[0] if "avx2" in instruction_sets() else np.nan,
            nanoseconds(run, backend="numpy")[0] if seconds < 0.2 else np.nan,
        ]
        ratios = "{:10.2f}{:7.2f}{:7.1f}".format(*np.divide(others, own))
        print(f"{name[:61]:62}{seconds * 1e3:9.3f}{own:9.3f}{ratios}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["*"])
