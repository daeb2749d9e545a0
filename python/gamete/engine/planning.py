"""From a setup's stages to what a backend takes, and what that costs."""

from __future__ import annotations

import numpy as np

from gamete.algorithms.stage import Stage
from gamete.backends.keys import run_keys
from gamete.backends.state import Plan, Recipe, State
from gamete.engine import adaptation
from gamete.engine.setup import Setup
from gamete.engine.variation import has_functions
from gamete.machine import require_memory
from gamete.operators.selection import Tournament


def plan_of(setup: Setup, stage: Stage, tracked: bool) -> Plan:
    """The backends' share of a stage: the user's own functions are left to `Variation`."""
    selection, recipes, survival = stage.selection, stage.recipes, stage.survival
    if functions := has_functions(stage):
        selection = Tournament(1) if callable(selection) else selection
        recipes = (Recipe(*(None if callable(part) else part for part in recipes[0])), *recipes[1:])
    return Plan(
        setup.space.layout,
        selection,
        recipes,
        survival.kind,
        stage.population,
        stage.elites,
        setup.objectives,
        setup.maximize,
        setup.noisy,
        setup.constrained,
        survival.distinct,
        setup.screened or functions or survival.kind != "generational",
        tracked,
    )


def new_state(setup: Setup, units: range) -> State:
    stage = setup.stages[0]
    require_memory(
        len(units) * setup.bytes_per_unit(stage),
        f"population {stage.population:,} in {len(units):,} run(s)",
    )
    rows = range(units.start * setup.members, units.stop * setup.members)
    recipes = max(len(stage.recipes) for stage in setup.stages)
    state = State.start(
        run_keys(setup.seed, rows), plan_of(setup, stage, False), recipes * (recipes > 1)
    )
    if recipes > 1:
        adaptation.forget(stage, state, np.arange(len(rows)))
    return state


def generation_cost(setup: Setup, stage: Stage, first: bool = False) -> int:
    """The most evaluations that a unit's generation can take."""
    generational = stage.survival.kind == "generational"
    each = stage.population
    if not first and setup.noisy and not generational:
        each *= 2
    elif not first and not setup.noisy:
        each -= stage.elites
    return each * (setup.islands.count if setup.islands else stage.contenders)
