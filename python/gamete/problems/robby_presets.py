"""Ways to search for Robby's strategy."""

from __future__ import annotations

from typing import NamedTuple

from gamete.algorithms import GA, Algorithm, Race, Round
from gamete.operators.crossover import OnePoint, Uniform
from gamete.operators.mutation import RandomReset
from gamete.operators.selection import LinearRank, Roulette, Tournament


class Preset(NamedTuple):
    algorithm: Algorithm
    sessions: dict[int, int]  # By the generation from which they are played, in rising order.
    generations: int


def _race() -> Preset:
    """Few sessions tell poor strategies apart, so early rounds afford many populations."""
    table = [
        # Populations, generations, members, tournament, mutation rate, sessions.
        (32, 200, 100, 12, 0.016, 64),
        (16, 300, 100, 8, 0.012, 128),
        (6, 300, 100, 6, 0.01, 512),
        (1, 250, 200, 5, 0.008, 1024),
    ]
    rounds, schedule, elapsed = [], {}, 0
    for populations, generations, members, tournament, rate, sessions in table:
        algorithm = GA(members, Tournament(tournament), Uniform(1), RandomReset(rate), elites=0)
        rounds.append(Round(populations, generations if populations > 1 else None, algorithm))
        schedule[elapsed and elapsed + 1] = sessions
        elapsed += generations
    return Preset(Race(rounds), schedule, elapsed)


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
