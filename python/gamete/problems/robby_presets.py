"""Ways to search for Robby's strategy."""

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
    """Selection averages out noise over a population and its generations, so a few sessions are
    enough, and that pays for many populations. Only a round's last generation plays many, since
    its scores alone decide which populations go on."""
    table = [
        # Populations, generations, tournament, mutation rate, sessions, last generation's sessions.
        (56, 400, 10, 0.01, 8, 128),
        (24, 350, 10, 0.01, 16, 512),
        (6, 250, 10, 0.009, 32, 1024),
        (1, 120, 8, 0.005, 256, 1024),
    ]
    schedule: dict[int, int] = {}
    rounds, last = [], 0
    for populations, generations, tournament, rate, sessions, deciding_sessions in table:
        algorithm = GA(200, Tournament(tournament), Uniform(1), RandomReset(rate), elites=0)
        rounds.append(Round(populations, generations if populations > 1 else None, algorithm))
        last += generations
        schedule |= {round_starts(rounds)[-1]: sessions, last: deciding_sessions}
    return Preset(Race(rounds), schedule, last)


PRESETS = {
    "default": _race(),
    # One ruinous mutant shifts every weight and flattens the roulette, so mutation must be rare.
    "classic": Preset(
        GA(200, Roulette(squared=True), OnePoint(0.82), RandomReset(0.0005), elites=0),
        {0: 1000},
        2000,
    ),
    "book": Preset(
        GA(200, LinearRank(), OnePoint(1), RandomReset(0.005), elites=0), {0: 100}, 1000
    ),
}
