"""The searches that the files in format_1/ hold.

Release 0.1.0 wrote each file after 20 generations (the picture after 4). `results.json` has what
it reported then, and again after `LATER` generations. Neither is ever written again.
"""

import numpy as np

import gamete as gm
from cases import CASES, vector

LATER = 45
PICTURE = (np.arange(36).reshape(3, 4, 3) * 37 % 256).astype(np.uint8)
_REALS, _BITS = CASES["reals"], CASES["bits"]
_RACE = gm.Race([gm.Round(4, 6, gm.GA(6, elites=1)), gm.Round(2, 25), gm.Round(1, None, gm.GA(9))])


def _two_scores(x):
    return _BITS.fitness(x), x[:35].sum()


def _three_scores(x):
    return x[0], 1 - x[0], abs(x[2])


def _odd_sum(x):
    return vector(x).sum() % 3 - 1


def _of(case, **settings):
    return gm.Problem(case.fitness, case.space, **settings)


SEARCHES = {
    **{name: _of(case) for name, case in CASES.items()},
    "textbook": _of(_BITS, algorithm=gm.GA(9, gm.Roulette(), elites=2)),
    "maximize": gm.Problem(sum, gm.Bits(70), "maximize"),
    "constraints": _of(_BITS, constraints=_odd_sum),
    "nsga2": gm.Problem(_two_scores, _BITS.space, objectives=2),
    "nsga3": gm.Problem(_three_scores, _REALS.space, objectives=3, algorithm=gm.NSGA3(12)),
    "runs": _of(_BITS, runs=3),
    "many_runs": gm.Problem(sum, gm.Bits(40), runs=1030, algorithm=gm.GA(2, elites=1)),
    "islands": _of(_BITS, islands=gm.Islands(3, interval=5)),
    "islands_runs_cache": _of(
        CASES["symbols"], islands=gm.Islands(2, "full", 4), runs=2, cache=True
    ),
    "race": _of(_BITS, algorithm=_RACE),
    "noise": _of(_BITS, noisy=True),
    "cache": _of(CASES["symbols"], cache=True, constraints=_odd_sum),
    "initial": _of(_BITS, initial=np.eye(70, dtype=bool)[:12]),
    "repair": _of(CASES["symbols"], repair=np.sort),
    "own_operator": _of(_BITS, algorithm=gm.GA(8, mutation=lambda x, rng: np.roll(x, 1, axis=1))),
    "picture": gm.problems.ImageCopy(PICTURE),
    "picture_classic": gm.problems.ImageCopy(PICTURE, "classic"),
    "robby": gm.problems.Robby(4, preset="book"),
    "robby_classic": gm.problems.Robby(4, preset="classic"),
    "sines": gm.problems.Sines(),
}
