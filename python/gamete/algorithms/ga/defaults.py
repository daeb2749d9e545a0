"""What `GA()` does when no operator is named: one design per kind of space."""

import functools
from collections.abc import Iterable

from gamete.algorithms.ga.phase import Phase
from gamete.backends.ga_arrays import Recipe
from gamete.backends.layout import Layout
from gamete.operators.crossover import (
    SBX,
    Blend,
    Differential,
    InverOver,
    Order,
    PartiallyMapped,
    TwoPoint,
    Uniform,
)
from gamete.operators.mutation import (
    BitFlip,
    BitSwap,
    Insertion,
    Inversion,
    OneGene,
    Polynomial,
    RandomReset,
    Swap,
)
from gamete.operators.selection import Tournament, Truncation
from gamete.operators.survival import Best, Coverage, Generational, OneToOne
from gamete.spaces import Space

# For the parts that a hand-made GA leaves out.
_TEXTBOOK = {
    "bits": Recipe(Uniform(), BitFlip()),
    "symbols": Recipe(Uniform(), RandomReset()),
    "numbers": Recipe(SBX(), Polynomial()),
    "permutation": Recipe(Order(), Inversion()),
}
_GROWTH = 1.3


def _side_by_side(recipes: Iterable[Recipe]) -> Recipe:
    """From a recipe for each part, one for the whole."""
    return Recipe(*zip(*recipes))


def on_part(layout: Layout, number: int, recipe: Recipe) -> Recipe:
    """A recipe that leaves the other parts as they are."""
    if not layout.parts:
        return recipe
    return _side_by_side(
        recipe if k == number else Recipe(None, None) for k in range(len(layout.parts))
    )


def textbook(layout: Layout) -> Recipe:
    if layout.parts:
        return _side_by_side(map(textbook, layout.parts))
    return Recipe(Uniform(), BitSwap()) if layout.ones else _TEXTBOOK[layout.family]


def growing(first: Phase, largest: int, slowness: float) -> list[Phase]:
    """Phases whose population is about sqrt(children so far) / slowness, up to `largest`."""
    phases, children = [first], 0
    while (size := phases[-1].population) < largest:
        larger = min(largest, max(size + 2, int(size * _GROWTH) // 2 * 2))
        generations = max(1, int((larger * slowness) ** 2 - children) // size)
        phases.append(first._replace(population=larger, start=phases[-1].start + generations))
        children += generations * size
    return phases


def _numbers(genes: int, discrete: bool) -> list[Phase]:
    recipes = (
        # Whole steps along valleys, however they are turned or scaled.
        Recipe(Differential((0.5, 0.9), 1, greedy=True), None),
        Recipe(Differential((0.4, 0.9), 0.85, greedy=True), None),
        # A few genes at a time, for variables that hardly interact.
        Recipe(Differential((0.4, 1), 0.3, greedy=True), None),
        Recipe(Differential((0.5, 1), 0), None),
        # Values that the population has lost.
        Recipe(None, Polynomial(10)),
        *([Recipe(None, RandomReset())] if discrete else []),
    )
    first = Phase(
        8, Truncation(0.15), recipes, OneToOne(distinct=discrete), restart_after=60 + 10 * genes
    )
    return growing(first, min(200, 24 + 3 * genes), 1.9)


def _orders(genes: int) -> list[Phase]:
    recipes = (
        # For scores that depend on which items are neighbours, as a tour's does.
        Recipe(None, Inversion()),
        Recipe(InverOver(1), None),
        Recipe(None, Insertion(longest=4)),
        # For scores that depend on place or precedence, as a schedule's does.
        Recipe(None, Insertion()),
        Recipe(None, Swap()),
        Recipe(PartiallyMapped(1), None),
    )
    # Few individuals, each free to drift across the plateaus that orders tend to have.
    first = Phase(4, Tournament(2), recipes, OneToOne(distinct=True), restart_after=50 + 40 * genes)
    return growing(first, 150, 9)


def _strings(family: str, genes: int) -> list[Phase]:
    # A rate of 1 would only ever invert a lone bit, and never keep a crossover's child.
    rate = min(0.5, 1 / genes)
    mutation = BitFlip(rate) if family == "bits" else RandomReset(rate)
    recipes = [Recipe(Uniform(), mutation), Recipe(TwoPoint(1), mutation)]
    if family == "subset":
        recipes = []
    if family != "symbols":
        # For small subsets and full budgets, where flips rarely trade one item for another.
        recipes += [Recipe(None, BitSwap()), Recipe(Uniform(1), BitSwap())]
    first = Phase(4, Tournament(2), tuple(recipes), Best(distinct=True))
    return growing(first, 200, 2 * max(1, genes / 1000) ** 0.5)


def _at_size(phases: list[Phase], population: int | None) -> list[Phase]:
    return [phases[0]._replace(population=population)] if population else phases


@functools.lru_cache(maxsize=64)
def _adaptive(family: str, genes: int, discrete: bool, population: int | None) -> list[Phase]:
    if family == "numbers":
        return _at_size(_numbers(genes, discrete), population)
    if family == "permutation":
        return _at_size(_orders(genes), population)
    # A restart waits until every single change has had several chances.
    return [
        phase._replace(restart_after=30 + 40 * genes // phase.population)
        for phase in _at_size(_strings(family, genes), population)
    ]


def _phases_of(layout: Layout, population: int | None) -> list[Phase]:
    family = "subset" if layout.ones else layout.family
    return list(_adaptive(family, layout.genes, bool(layout.kinds.any()), population))


def adaptive(space: Space, population: int | None = None) -> list[Phase]:
    layout = space.layout
    if not layout.parts:
        return _phases_of(layout, population)
    # Most children change a single part, since a gain in one is easily lost in another.
    recipes = [textbook(layout)._replace(mutation=None)]
    for number, part in enumerate(layout.parts):
        recipes += [on_part(layout, number, own) for own in _phases_of(part, None)[0].recipes]
    first = Phase(
        8,
        Tournament(2),
        tuple(recipes),
        OneToOne(distinct=True),
        restart_after=60 + 20 * layout.genes,
    )
    return _at_size(growing(first, 150, 6), population)


def _recipes_for_fronts(layout: Layout) -> tuple[Recipe, ...]:
    if layout.parts:
        return textbook(layout), *(
            on_part(layout, number, recipe)
            for number, part in enumerate(layout.parts)
            for recipe in _recipes_for_fronts(part)
        )
    if layout.family != "numbers":
        return _phases_of(layout, None)[0].recipes
    return (
        # For variables that hardly interact, with frequent and with rare jumps to other optima.
        Recipe(SBX(20, 1), OneGene(Polynomial(10))),
        Recipe(SBX(20, 1), Polynomial(20, 0.3 / layout.genes)),
        # For fronts along which the variables change together.
        Recipe(Differential((0.3, 0.7), 1), Polynomial(20)),
        # It draws inwards, where the others would pile up on the bounds.
        Recipe(Blend(0.25, 1), None),
        *([Recipe(Uniform(), RandomReset())] if layout.kinds.any() else []),
    )


def for_fronts(layout: Layout, opens: bool, noisy: bool) -> list[Phase]:
    """A small population does best on a small budget, but often loses stretches of the front for
    good. So it only opens the search, and the record keeps what it finds."""
    first = Phase(64, Tournament(2), _recipes_for_fronts(layout), Coverage(distinct=True))
    if noisy:  # The answer comes from the population, which therefore never starts again.
        return growing(first._replace(population=16), 100, 0.5)
    if not opens:
        return growing(first, 100, 0.5)
    second, *later = growing(first._replace(start=12), 100, 0.5)
    return [first._replace(population=16), second._replace(afresh=True), *later]


def single_changes() -> list[Phase]:
    """A small, greedy GA on numbers, which changes one gene at a time. Where genes hardly interact,
    it jumps between the optima that stop every other search."""
    recipes = (Recipe(None, OneGene(RandomReset())), Recipe(Uniform(), OneGene(Polynomial(10))))
    return [Phase(24, Truncation(0.1), recipes, Best(distinct=True))]


def _gentle(layout: Layout) -> Recipe:
    if layout.parts:
        return _side_by_side(map(_gentle, layout.parts))
    if layout.family == "numbers":
        return Recipe(Blend(0.5), Polynomial(20, 0.2 / layout.genes))
    if layout.family == "permutation":
        return Recipe(PartiallyMapped(0.5), Inversion(0.3))
    crossover, mutation = textbook(layout)
    return Recipe(crossover, type(mutation)(0.3 if layout.ones else 0.3 / layout.genes))


def for_noise(space: Space, population: int | None = None) -> list[Phase]:
    """Nothing is kept on the strength of one score: the population does the averaging."""
    first = Phase(16, Tournament(3), (_gentle(space.layout),), Generational())
    return _at_size(growing(first, 200, 0.8), population)
