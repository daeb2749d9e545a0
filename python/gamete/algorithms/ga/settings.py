"""The genetic algorithm's settings, checked and resolved into phases."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.ga import defaults
from gamete.algorithms.ga.evolution import Evolution
from gamete.algorithms.ga.phase import Phase
from gamete.backends.ga_arrays import Recipe
from gamete.operators.crossover import Crossover
from gamete.operators.mutation import Mutation
from gamete.operators.selection import Selection, Tournament
from gamete.operators.survival import Generational, Survival
from gamete.spaces import Space
from gamete.support.checks import shown, whole
from gamete.support.values import Value

Function = Callable[..., Any]


def _operator(name: str, value: Any, kind: type, functions: bool = True) -> Any:
    if isinstance(value, type) and issubclass(value, kind):
        raise TypeError(f"{name} must be an instance: write {value.__name__}()")
    function = functions and callable(value) and not isinstance(value, type)
    if not (value is None or isinstance(value, kind) or function):
        also = " or a function" if functions else ""
        raise TypeError(
            f"{name} must be a {kind.__name__.lower()} operator{also}, not {shown(value)}"
        )
    return value


def _recipes(pairs: Any) -> tuple[Recipe, ...] | None:
    if pairs is None:
        return None
    if not (isinstance(pairs, Sequence) and pairs) or any(
        not isinstance(pair, Sequence) or len(pair) != 2 for pair in pairs
    ):
        raise TypeError(
            f"recipes must be a list of (crossover, mutation) pairs, not {shown(pairs)}"
        )
    if len(pairs) > 1 and any(getattr(mutation, "per_population", None) for _, mutation in pairs):
        raise ValueError("BitFlip(per_population=...) cannot be one of several recipes")
    return tuple(
        Recipe(
            _operator("a recipe's crossover", crossover, Crossover, functions=False),
            _operator("a recipe's mutation", mutation, Mutation, functions=False),
        )
        for crossover, mutation in pairs
    )


def fitted(recipe: Recipe, space: Space, usual: Recipe) -> Recipe:
    """`usual` stands in for an operator that is None. Where the space has parts, an operator serves
    those that it fits, and `usual` the rest."""
    layout, operators = space.layout, []
    parts = layout.parts or (layout,)
    for name, operator, default in zip(Recipe._fields, recipe, usual):
        fits = [part.family in getattr(operator, "families", (part.family,)) for part in parts]
        whole_population = getattr(operator, "per_population", None)
        if not any(fits) or (whole_population and (layout.parts or layout.ones)):
            raise ValueError(
                f"the {name} {operator!r} does not fit the space {type(space).__name__}"
            )
        for part in itertools.compress(parts, fits):
            if (getattr(operator, "per_child", None) or 0) > part.genes:
                raise ValueError(
                    f"per_child is {operator.per_child}, but a genome has {part.genes} bits"
                )
        if layout.parts and not (operator is None or callable(operator)):
            operator = tuple(
                operator if fit else default and default[k] for k, fit in enumerate(fits)
            )
        operators.append(operator or default)
    return Recipe(*operators)


class GA(Value, Algorithm):
    """A genetic algorithm.

    `GA()` adapts its size and its operators to the search, and restarts when it stalls.
    `GA(population)` is the same at a fixed size. Any other argument makes it a textbook GA, with
    the defaults below.

    Parameters
    ----------
    population
        The number of individuals; 100 unless given.
    selection
        An operator, or a function of `(costs, count, rng)`; `Tournament(3)` unless given.
    crossover
        An operator, or a function of `(first, second, rng)`; the space's usual one unless given.
    mutation
        An operator, or a function of `(genomes, rng)`; the space's usual one unless given.
    elites
        How many of the best stay under generational survival; one unless given.
    survival
        `Generational()` unless given, or `Best()` or `OneToOne()`.
    recipes
        In place of `crossover` and `mutation`: (crossover, mutation) pairs, either of which may be
        None, that are used in proportion to their recent success.
    """

    population: int | None
    selection: Selection | Function | None
    crossover: Crossover | Function | None
    mutation: Mutation | Function | None
    elites: int | None
    survival: Survival | None
    recipes: tuple[Recipe, ...] | None

    def __init__(
        self,
        population: int | None = None,
        selection: Selection | Function | None = None,
        crossover: Crossover | Function | None = None,
        mutation: Mutation | Function | None = None,
        elites: int | None = None,
        *,
        survival: Survival | None = None,
        recipes: Sequence[tuple[Crossover | None, Mutation | None]] | None = None,
    ) -> None:
        self._set(
            **shared_settings(population, crossover, mutation),
            selection=_operator("selection", selection, Selection),
            elites=None if elites is None else whole("elites", elites, 0),
            survival=_operator("survival", survival, Survival, functions=False),
            recipes=_recipes(recipes),
        )
        if (self.elites or 0) >= (size := self.population or 100):
            raise ValueError(f"elites must be fewer than the population of {size}, not {elites}")
        generational = survival is None or isinstance(survival, Generational)
        if elites and not generational:
            raise ValueError(f"elites goes with generational survival, not {survival!r}")
        if self.recipes and (crossover is not None or mutation is not None):
            raise ValueError("give recipes, or crossover and mutation, not both")
        if self.recipes and len(self.recipes) > 1 and generational:
            raise ValueError("several recipes need survival=Best() or survival=OneToOne()")

    def start(self, task: Task) -> Optimizer:
        if task.objectives > 1:
            raise ValueError(
                f"objectives={task.objectives} needs the algorithm Auto, NSGA2 or NSGA3, not GA"
            )
        phases = self.phases(task.space, task.noisy)
        return Evolution(task, phases, fixed_size=self.population is not None)

    def phases(self, space: Space, noisy: bool) -> list[Phase]:
        """The settings in force, by generation."""
        named = any(
            value is not None for name, value in self._settings.items() if name != "population"
        )
        if not named:
            return (defaults.for_noise if noisy else defaults.adaptive)(space, self.population)
        recipes = tuple(fitted(recipe, space, Recipe(None, None)) for recipe in self.recipes or ())
        recipes = recipes or one_recipe(self.crossover, self.mutation, space)
        survival = self.survival or Generational()
        elites = int(isinstance(survival, Generational)) if self.elites is None else self.elites
        return [
            Phase(
                self.population or 100, self.selection or Tournament(3), recipes, survival, elites
            )
        ]


def shared_settings(population: Any, crossover: Any, mutation: Any) -> dict[str, Any]:
    return {
        "population": None if population is None else whole("population", population, 2),
        "crossover": _operator("crossover", crossover, Crossover),
        "mutation": _operator("mutation", mutation, Mutation),
    }


def one_recipe(crossover: Any, mutation: Any, space: Space) -> tuple[Recipe, ...]:
    return (fitted(Recipe(crossover, mutation), space, defaults.textbook(space.layout)),)
