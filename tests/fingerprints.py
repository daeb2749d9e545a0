"""Prints a digest of each of many seeded searches, to compare one processor with another."""

import hashlib
import itertools

import numpy as np

import gamete as gm
from cases import CASES, SELECTIONS


def show(name, result):
    genomes = result.population
    columns = [genomes["rate"], genomes["depth"]] if isinstance(genomes, dict) else genomes
    digest = hashlib.sha256(np.asarray(columns).tobytes() + result.history["evaluations"].tobytes())
    print(name, digest.hexdigest()[:16])


def main():
    for name, case in CASES.items():
        show(name, gm.minimize(case.fitness, case.space, seed=1, generations=60))
        pairs = itertools.product(case.crossovers, case.mutations)
        for selection, pair in zip(itertools.cycle(SELECTIONS), pairs):
            options = {"algorithm": gm.GA(21, selection, *pair), "seed": 1, "generations": 8}
            show(f"{name} {selection} {pair}", gm.minimize(case.fitness, case.space, **options))
    for objectives in (2, 3):
        space = gm.Reals([(0, 1)] * objectives)
        show("front", gm.minimize(np.square, space, objectives=objectives, seed=1, generations=9))
        for algorithm in (None, gm.NSGA3(20)):
            options = {"objectives": objectives, "algorithm": algorithm, "generations": 20}
            result = gm.minimize(lambda x: x / (1e-9 + x.sum()), space, seed=1, **options)
            print("thinned", hashlib.sha256(result.fun.tobytes()).hexdigest()[:16])
    picture = np.random.default_rng(0).integers(256, size=(9, 13, 3), dtype=np.uint8)
    for problem in (
        gm.problems.Robby(300, preset="classic"),
        gm.problems.Robby(3, preset="book", rows=3, columns=17, start="random"),
        gm.problems.Sines(),
        gm.problems.Hamming([True, False, False] * 111),
    ):
        show(type(problem).__name__, gm.solve(problem, seed=1, generations=5, threads=2))
    print("ImageCopy", gm.solve(gm.problems.ImageCopy(picture), seed=1, generations=5).x.tolist())


if __name__ == "__main__":
    main()
