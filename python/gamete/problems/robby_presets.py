"""Ways to search for Robby's strategy."""

from __future__ import annotations

from typing import NamedTuple

from gamete.algorithms.base import Algorithm
from gamete.algorithms.ga import GA
from gamete.algorithms.race import Race, Round, round_starts
from gamete.operators.crossover import OnePoint, Uniform
from gamete.operators.mutation import RandomReset
from gamete.operators.selection import LinearRank, Roulette, Tournament


class Preset(NamedTuple):
    algorithm: Algorithm
    sessions: dict[int, int]  # By the generation from which they are played.
    generations: int


def _race() -> Preset:
    """Few sessions tell poor strategies apart, so early rounds afford many populations."""
    table = [
        # Populations, generations, individuals, tournament, mutation rate, sessions.
        (32, 200, 100, 12, 0.016, 64),
        (16, 300, 100, 8, 0.012, 128),
        (6, 300, 100, 6, 0.01, 512),
        (1, 250, 200, 5, 0.008, 1024),
    ]
    rounds = []
    for populations, generations, individuals, tournament, rate, _ in table:
        algorithm = GA(individuals, Tournament(tournament), Uniform(1), RandomReset(rate), elites=0)
        rounds.append(Round(populations, generations if populations > 1 else None, algorithm))
    schedule = {start: row[-1] for start, row in zip(round_starts(rounds), table, strict=True)}
    return Preset(Race(rounds), schedule, sum(row[1] for row in table))


PRESETS = {
    "default": _race(),
    "classic": Preset(
        GA(200, Roulette(squared=True), OnePoint(0.82), RandomReset(0.0016), elites=0),
        {0: 1000},
        1000,
    ),
    "book": Preset(
        GA(200, LinearRank(), OnePoint(1), RandomReset(0.005), elites=0), {0: 100}, 1000
    ),
}
