"""The default algorithm: which methods take part in which search. docs/defaults.md says why."""

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.cmaes import MOST_CORRELATED, Adaptation, usual_size
from gamete.algorithms.ga import GA, defaults
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.linkage import Pyramid
from gamete.backends.layout import CHOICE, REAL
from gamete.spaces import Mixed
from gamete.support.values import Value
lazy from gamete.algorithms import local, parzen
lazy from gamete.algorithms.annealing import Annealing
lazy from gamete.algorithms.polishing import Polishing
lazy from gamete.algorithms.portfolio import Part, Portfolio

# With more genes, only the GA's small population fits in memory.
_MOST_GENES = 100_000


class Auto(Value, Algorithm):
    """The default algorithm, which chooses its methods by the space, the objectives and `noisy`.

    With one objective and no noise, several methods take turns, and those that make progress get
    more of the evaluations. `Result.found_by` names the one that found the answer.
    """

    def __init__(self) -> None:
        self._set()

    def start(self, task: Task) -> Optimizer:
        layout = task.space.layout
        if task.objectives > 1:
            opens = task.initial is None and task.least_batch <= 16
            return Evolution(task, defaults.for_fronts(layout, opens, task.noisy), fixed_size=False)
        numbers = layout.family == "numbers"
        if layout.genes > _MOST_GENES or (task.noisy and (not numbers or CHOICE in layout.kinds)):
            return GA().start(task)
        if task.noisy:
            return Adaptation(task, task.widened(2 * usual_size(layout.genes)))
        return Portfolio(task, _for_numbers(task) if numbers else _for_discrete(task))


def _for_numbers(task: Task) -> list[Part]:
    space, layout, parts = task.space, task.space.layout, []
    settings = isinstance(space, Mixed) and (space.has_synonyms or (layout.kinds != REAL).any())
    if isinstance(space, Mixed) and settings and layout.genes <= parzen.MOST_GENES:
        parts.append(Part(parzen.Parzen(task.for_part(5), space), 0, 0, head_start=parzen.MEMORY))
    # The GA hears nothing, since a leader from elsewhere would soon end its diversity.
    parts.append(Part(GA().start(task.for_part(4) if parts else task), 0.15, 0.15, hears=False))
    mutants = Evolution(task.for_part(1), defaults.single_changes(), fixed_size=False)
    parts.append(Part(mutants, 0.15, 0.15, name="mutation"))
    # These take the scale of their steps from the initial genomes.
    second, third = (task.for_part(k)._replace(initial=task.initial) for k in (2, 3))
    # The local search has the smooth problems, so a larger population for the rugged ones pays.
    size = usual_size(layout.genes) * (3 if layout.genes <= MOST_CORRELATED else 1)
    if ((layout.kinds != CHOICE) & (layout.low < layout.high)).any():
        parts.append(Part(Adaptation(second, task.widened(size)), 0.6, 0.6))
    if (layout.kinds != REAL).any():
        parts.append(Part(Annealing(task.for_part(6)), 0.1, 0.5))
    if local.suits(layout):
        search = local.LocalSearch(third, opens=task.initial is None and not settings)
        # A wide batch pads its small generations the most, which must not cost it any of them.
        padding = local.padding(task)
        weight, head_start = padding * size / task.widened(size), int(150 * layout.genes * padding)
        parts.append(Part(search, 0.1 * weight, 0.2 * weight, head_start))
    return parts


def _for_discrete(task: Task) -> list[Part]:
    layout = task.space.layout
    strings = layout.family in ("bits", "symbols") and not layout.ones
    # On orders, annealing's leader would soon end the diversity that the GA's crossovers live on.
    orders = layout.family == "permutation"
    parts = [
        Part(GA().start(task), 0.3, 0.2, hears=not orders),
        Part(Annealing(task.for_part(1)), 0.3 if strings else 0.7, 0.8),
    ]
    if strings:
        parts.append(Part(Pyramid(task.for_part(2)), 0.5, 0.05, hears=False))
    if layout.parts and local.suits(layout.parts[0]):
        parts.append(Part(Polishing(task.for_part(3)), 0.15, 0.15))
    return parts
