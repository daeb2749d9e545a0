"""Problems with known answers. Every fitness takes a genome per row and is to be minimised."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import gamete as gm


class Task(NamedTuple):
    fitness: Callable
    space: object
    optimum: float = 0.0
    constraints: Callable | None = None
    equalities: Callable | None = None
    move: str = "Inversion"  # The change to an order that suits a peer's local search.

    def violation(self, batch):
        """The sum by which each genome misses the constraints, for peers that take one number."""
        misses = [self.constraints(batch) if self.constraints else np.zeros(len(batch))]
        misses += [np.abs(self.equalities(batch)) - 1e-4] if self.equalities else []
        return np.column_stack(misses).clip(0).sum(axis=1, dtype=float)

    def excess(self, score):
        """Relative to the optimum, unless that is 0."""
        return (score - self.optimum) / (abs(self.optimum) or 1)


def data_lines(name):
    folder = os.environ.get("GAMETE_DATA")
    if not folder:
        pytest.skip("GAMETE_DATA does not name the folder of public data")
    return (Path(folder) / name).read_text().splitlines()


def rastrigin(z):
    # 20 sin^2(pi z) is 10 - 10 cos(2 pi z), without the cancellation near the optimum.
    return (z * z + 20 * np.sin(np.pi * z) ** 2).sum(axis=-1)


def _steps(z):
    return np.linspace(0, 1, z.shape[-1])


def _rosenbrock(z):
    x = z / 2 + 1
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def _ackley(z):
    radius, ripple = np.sqrt((36 * z * z).mean(axis=1)), np.cos(12 * np.pi * z).mean(axis=1)
    return 20 - 20 * np.exp(-0.2 * radius) + np.e - np.exp(ripple)


def _griewank(z):
    waves = np.cos(100 * z / np.sqrt(np.arange(1, z.shape[1] + 1)))
    return 1 + (2.5 * z * z).sum(axis=1) - waves.prod(axis=1)


LANDSCAPES = {
    "sphere": lambda z: (z * z).sum(axis=1),
    "ellipsoid": lambda z: (1e6 ** _steps(z) * z * z).sum(axis=1),
    "ridge": lambda z: (z.cumsum(axis=1) ** 2).sum(axis=1),
    "rosenbrock": _rosenbrock,
    "rastrigin": rastrigin,
    "ackley": _ackley,
    "griewank": _griewank,
    "peak": lambda z: np.abs(z).max(axis=1),
    "plateaus": lambda z: (np.floor(np.abs(4 * z)) * 10 ** _steps(z)).sum(axis=1),
}


def mild_ellipsoid(z):
    return (1e3 ** _steps(z) * z * z).sum(axis=1)


def landscape(function, genes, rotated=False):
    """With its optimum shifted to a random point."""
    rng = np.random.default_rng(genes)
    centre = rng.uniform(-4, 4, genes)
    turn = np.linalg.qr(rng.normal(size=(genes, genes)))[0]
    space = gm.Reals([(-5.12, 5.12)] * genes)
    return Task(lambda x: function((x - centre) @ turn if rotated else x - centre), space)


_NIST = {
    "Misra1a": (lambda x, a, b: a * (1 - np.exp(-b * x)), [(0, 1000), (0, 0.01)]),
    "Rat43": (
        lambda x, a, b, c, d: a / (1 + np.exp(b - c * x)) ** (1 / d),
        [(0, 1000), (0, 20), (0, 5), (0.1, 5)],
    ),
    "MGH09": (lambda x, a, b, c, d: a * (x * x + x * b) / (x * x + x * c + d), [(0, 50)] * 4),
    "MGH10": (lambda x, a, b, c: a * np.exp(b / (x + c)), [(0, 2), (0, 4e5), (0, 25_000)]),
}


def nist(name):
    lines, (model, bounds) = data_lines(f"nist/{name}.dat"), _NIST[name]
    y, x = np.loadtxt(lines[60:]).T
    certified = next(float(line.split()[-1]) for line in lines if "Residual Sum of" in line)
    return Task(
        lambda b: ((y - model(x, *b.T[..., None])) ** 2).sum(axis=1), gm.Reals(bounds), certified
    )


def reals_of(problem):
    """The space of one of genoxide's problems."""
    return gm.Reals(np.broadcast_to(problem.genome.bounds, (problem.dimensions, 2)))


def from_genoxide(problem, equalities=0):
    """One of its constrained problems, with each constraint's own value. Equalities come last."""
    inequalities, latest = problem.constraint_count - equalities, {}

    def values(batch):
        # Both kinds come from one call, so the second reader need not pay for it again.
        if (key := batch.tobytes()) not in latest:
            latest.clear()
            latest[key] = np.array([problem.constraints(genome) for genome in batch])
        return latest[key]

    return Task(
        lambda batch: problem.evaluate(batch)[0],
        reals_of(problem),
        problem.optimum.value,
        (lambda batch: values(batch)[:, :inequalities]) if inequalities else None,
        (lambda batch: values(batch)[:, inequalities:]) if equalities else None,
    )


def cec_2006(number):
    from genoxide.problems import cec2006

    equalities = {3: 1, 5: 3, 11: 1, 13: 3, 14: 3, 15: 2, 17: 4, 21: 5, 23: 4}
    return from_genoxide(getattr(cec2006, f"G{number:02}")(), equalities.get(number, 0))


def tour_through(cities, optimum=0.0):
    distances = np.floor(np.linalg.norm(cities[:, None] - cities, axis=2) + 0.5)
    return Task(
        lambda order: distances[order, np.roll(order, 1, axis=1)].sum(axis=1),
        gm.Permutation(len(cities)),
        optimum,
    )


def tour(name):
    optima = {"eil51": 426, "berlin52": 7542, "kroA100": 21282, "ch150": 6528}
    rows = [line.split() for line in data_lines(f"tsplib/{name}.tsp")]
    return tour_through(
        np.array([row[1:] for row in rows if row and row[0].isdigit()], float), optima[name]
    )


def flow_shop(name):
    file, optimum = {"ta001": ("20_5", 1278), "ta011": ("20_10", 1582), "ta041": ("50_10", 2991)}[
        name
    ]
    times = np.loadtxt(data_lines(f"flowshop/tai{file}_0.fsp")[3:])

    def makespan(order):
        ends = np.zeros(order.shape)
        for machine in times:
            busy = machine[order].cumsum(axis=1)
            ends = busy + np.maximum.accumulate(ends - busy + machine[order], axis=1)
        return ends[:, -1]

    return Task(makespan, gm.Permutation(times.shape[1]), optimum, move="Insertion")


def knapsack(name):
    optimum = {"1_1000": 54503, "2_5000": 44356, "3_100": 2397}[name]
    lines = data_lines(f"knapsack/knapPI_{name}_1000_1")
    items, capacity = map(int, lines[0].split())
    profits, weights = np.loadtxt(lines[1 : items + 1], np.float32).T.copy()
    return Task(
        lambda packed: -(packed @ profits),
        gm.Bits(items),
        -optimum,
        lambda packed: packed @ weights - capacity,
    )


def set_cover():
    """OR-Library's scp42, with a constraint for each of its 200 rows."""
    numbers = iter(map(int, " ".join(data_lines("setcover/scp42.txt")).split()))
    rows, columns = next(numbers), next(numbers)
    costs = np.array([next(numbers) for _ in range(columns)], np.float32)
    covers = np.zeros((columns, rows), np.float32)
    for row in range(rows):
        covers[[next(numbers) - 1 for _ in range(next(numbers))], row] = 1
    return Task(
        lambda chosen: chosen @ costs, gm.Bits(columns), 512, lambda chosen: 1 - chosen @ covers
    )


def assignment():
    """QAPLIB's nug30."""
    size, *numbers = map(int, " ".join(data_lines("qap/nug30.txt")).split())
    flows, distances = np.reshape(numbers, (2, size, size)).astype(float)
    return Task(
        lambda order: (distances[order[:, :, None], order[:, None]] * flows).sum(axis=(1, 2)),
        gm.Permutation(size),
        6124,
        move="Swap",
    )


def zdt1(x):
    depth = 1 + 9 * x[:, 1:].mean(axis=1)
    return np.column_stack([x[:, 0], depth * (1 - np.sqrt(np.abs(x[:, 0] / depth)))])
