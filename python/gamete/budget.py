"""A call's limits: those that it states, the default budget, and the final check's share."""

from typing import TYPE_CHECKING

import numpy as np

from gamete.algorithms.auto import Auto
from gamete.algorithms.race import Race
from gamete.evaluation.kernel import KernelFitness
from gamete.evaluation.reserve import evaluations_needed
from gamete.stopping import NEVER, Rules
from gamete.support import checks

if TYPE_CHECKING:
    from gamete.options import Setup

LIMITS = ("generations", "evaluations", "seconds", "patience")


def limits_of(setup: Setup) -> tuple[int, Rules]:
    """The evaluations that are set aside for the final check, and the limits of the search."""
    options, several = setup.options, setup.objectives.count > 1
    generations, budget, patience = (
        NEVER if options[name] is None else min(NEVER, checks.whole(name, options[name], least))
        for name, least in (("generations", 0), ("evaluations", 1), ("patience", 1))
    )
    if several and options["target"] is not None:
        raise ValueError(f"target needs a single objective, not {setup.objectives.count}")
    population = stated_population(setup)
    if all(options[name] is None for name in LIMITS) and setup.fitness is not None:
        if not (several or setup.noisy):
            budget = min(max(20_000, 10_000 * setup.space.layout.genes), 1_000_000)
            budget = max(budget, 200 * max(population, setup.batch))
        elif isinstance(setup.method, Auto):
            budget = max(
                25_000 * (setup.islands.count if setup.islands else 1),
                250 * setup.batch,
                2 * population,
            )
        else:
            generations = 250
    reserve = _final_check_size(setup, budget)
    if budget - reserve < max(population, 1):
        raise ValueError(
            f"evaluations={budget} cannot pay for the first generation and the final check, "
            f"which take {max(population, 1) + reserve}"
        )
    # One lucky score must not stop a noisy search, so its target is checked apart.
    target = np.nan if setup.noisy else setup.target
    epoch = setup.islands.interval if setup.islands else 1
    budget = budget if budget == NEVER else budget - reserve
    return reserve, Rules(generations, budget, patience, target=target, epoch=epoch)


def stated_population(setup: Setup) -> int:
    """The genomes of a first generation, as far as the user has chosen their number."""
    method, count = setup.method, setup.islands.count if setup.islands else 1
    if isinstance(method, Race):
        count, method = count * method.rounds[0].populations, method.rounds[0].algorithm
    stated = getattr(method, "population", None)
    stated = stated if isinstance(stated, int) else 0
    if (
        stated
        and setup.options["batch"] is not None
        and not setup.options["resume"]
        and stated * count < setup.batch
    ):
        raise ValueError(f"batch={setup.batch} needs a larger population than {stated}")
    return count * max(stated, 0 if setup.initial is None else len(setup.initial))


def _final_check_size(setup: Setup, budget: int) -> int:
    exact = isinstance(setup.fitness, KernelFitness) and not setup.noisy
    if setup.fitness is None or exact:
        return 0
    return evaluations_needed(budget, setup.noisy, setup.objectives.count)
