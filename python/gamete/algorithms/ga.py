"""The genetic algorithm, for one objective or several."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from gamete.algorithms import defaults
from gamete.algorithms.stage import Algorithm, Stage
from gamete.backends.state import Recipe
from gamete.checks import shown, whole
from gamete.operators.crossover import Crossover
from gamete.operators.mutation import Mutation
from gamete.operators.selection import Selection, Tournament
from gamete.operators.survival import Crowding, Generational, ReferenceDirections, Survival
from gamete.spaces import Space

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


def _check_fit(recipes: Sequence[Recipe], space: Space) -> None:
    layout = space.layout
    for recipe in recipes:
        for name, operator in zip(Recipe._fields, recipe):
            if layout.family not in getattr(operator, "families", (layout.family,)):
                raise ValueError(
                    f"the {name} {operator!r} does not fit the space {type(space).__name__}"
                )
        if (getattr(recipe.mutation, "per_child", None) or 0) > layout.genes:
            raise ValueError(
                f"per_child is {recipe.mutation.per_child}, but a genome has {layout.genes} bits"
            )


class GA(Algorithm):
    """A genetic algorithm.

    With no operator named, it is the space's adaptive default, at a fixed size if `population` is
    given. Naming any part makes it a textbook GA, with these for the rest: population 100,
    `Tournament(3)`, the space's usual crossover and mutation, and one elite.

    `recipes` replaces `crossover` and `mutation` with (crossover, mutation) pairs, either of which
    may be None, that are used in proportion to their recent success.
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
            **_shared_settings(population, crossover, mutation),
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

    def stages(self, space: Space, objectives: int, noisy: bool) -> list[Stage]:
        if objectives > 1:
            raise ValueError(f"objectives={objectives} needs the algorithm NSGA2 or NSGA3, not GA")
        named = any(
            value is not None for name, value in self._settings.items() if name != "population"
        )
        if not named:
            stages = defaults.for_noise(space) if noisy else defaults.adaptive(space)
            return [stages[0]._replace(population=self.population)] if self.population else stages
        recipes = self.recipes or _one_recipe(self.crossover, self.mutation, space)
        _check_fit(recipes, space)
        survival = self.survival or Generational()
        elites = int(isinstance(survival, Generational)) if self.elites is None else self.elites
        return [
            Stage(
                self.population or 100, self.selection or Tournament(3), recipes, survival, elites
            )
        ]


def _shared_settings(population: Any, crossover: Any, mutation: Any) -> dict[str, Any]:
    return {
        "population": None if population is None else whole("population", population, 2),
        "crossover": _operator("crossover", crossover, Crossover),
        "mutation": _operator("mutation", mutation, Mutation),
    }


def _one_recipe(crossover: Any, mutation: Any, space: Space) -> tuple[Recipe, ...]:
    usual = defaults.TEXTBOOK[space.layout.family]
    return (Recipe(crossover or usual.crossover, mutation or usual.mutation),)


class NSGA2(Algorithm):
    """Several objectives, by non-dominated sorting and crowding (Deb and others, 2002)."""

    population: int | None
    crossover: Crossover | Function | None
    mutation: Mutation | Function | None
    _selection: Selection = Tournament(2)
    _survival: Survival = Crowding(distinct=True)

    def __init__(
        self,
        population: int = 100,
        *,
        crossover: Crossover | Function | None = None,
        mutation: Mutation | Function | None = None,
    ) -> None:
        self._set(**_shared_settings(population, crossover, mutation))

    def stages(self, space: Space, objectives: int, noisy: bool) -> list[Stage]:
        if objectives < 2:
            raise ValueError(f"{type(self).__name__} needs objectives=2 or more")
        recipes = _one_recipe(self.crossover, self.mutation, space)
        _check_fit(recipes, space)
        return [Stage(self.population or 100, self._selection, recipes, self._survival)]


class NSGA3(NSGA2):
    """For three or more objectives: reference directions, not crowding (Deb and Jain, 2014)."""

    _selection = Tournament(1)
    _survival = ReferenceDirections(distinct=True)
