"""The default algorithm."""

from __future__ import annotations

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.cmaes import MOST_CORRELATED, Adaptation, usual_size
from gamete.algorithms.ga import GA, defaults
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.ga.phase import Phase
from gamete.algorithms.local import MOST_GENES, LocalSearch, real_genes
from gamete.algorithms.mutants import Mutants
from gamete.algorithms.portfolio import Part, Portfolio
from gamete.backends.layout import CHOICE
from gamete.operators.selection import Tournament
from gamete.operators.survival import Crowding
from gamete.support.values import Value

# With more genes, only the GA's small population fits in memory.
_MOST_NUMBERS = 100_000


class Auto(Value, Algorithm):
    """What `algorithm=None` means: the best that gamete has for the space and the objectives."""

    def __init__(self) -> None:
        self._set()

    def start(self, task: Task) -> Optimizer:
        if task.objectives > 1:
            recipes = (defaults.TEXTBOOK[task.space.layout.family],)
            first = Phase(16, Tournament(2), recipes, Crowding(distinct=True))
            return Evolution(task, defaults.growing(first, 100, 0.5), fixed_size=False)
        layout = task.space.layout
        if layout.family != "numbers" or layout.genes > _MOST_NUMBERS:
            return GA().start(task)
        if not task.noisy:
            return Portfolio(task, _for_numbers(task))
        if (layout.kinds == CHOICE).any():
            return GA().start(task)
        return Adaptation(task, task.widened(2 * usual_size(layout.genes)))


def _for_numbers(task: Task) -> list[Part]:
    layout = task.space.layout
    parts = [Part(GA().start(task), 0.15), Part(Mutants(task.for_part(1)), 0.15)]
    # These take the scale of their steps from the initial genomes.
    second, third = (task.for_part(k)._replace(initial=task.initial) for k in (2, 3))
    if ((layout.kinds != CHOICE) & (layout.low < layout.high)).any():
        # The local search has the smooth problems, so a larger population for the rugged ones pays.
        size = usual_size(layout.genes) * (3 if layout.genes <= MOST_CORRELATED else 1)
        parts.append(Part(Adaptation(second, task.widened(size)), 0.6))
    if real_genes(layout).any() and layout.genes <= MOST_GENES:
        parts.append(Part(LocalSearch(third), 0.1, head_start=150 * layout.genes))
    return parts
