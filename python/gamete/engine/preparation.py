"""What happens to populations before a generation: race cuts, growth, migration, adaptation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gamete.backends.state import State
from gamete.engine import adaptation, reshaping
from gamete.engine.migration import migrate
from gamete.engine.setup import Setup
from gamete.interrupts import uninterrupted

if TYPE_CHECKING:
    from gamete.backends.protocol import Engine


def prepare(
    setup: Setup, index: int, state: State, engine: Engine, teams: np.ndarray, now: int
) -> None:
    """Once per team and generation, however often a search is stopped and resumed."""
    stage, islands = setup.stages[index], setup.islands
    migrates = islands is not None and now > 1 and (now - 1) % islands.interval == 0
    adapts = adaptation.adapts(stage) and now % adaptation.INTERVAL == 0
    # A search resumed without its many `initial` genomes has no stage that says to shrink.
    if now == 0 or not (now in (1, stage.start) or migrates or adapts):
        return
    teams = teams[state.prepared[teams].max(axis=1) < now]
    if not len(teams):
        return
    with uninterrupted():
        if now == stage.start and not islands and stage.contenders < setup.members:
            reshaping.cut_field(state, teams, stage.contenders, setup.maximize)
        rows = teams[~state.retired[teams]]
        engine.activate(rows)
        if state.size[rows[0]] != stage.population:
            reshaping.resize(state, rows, stage.population)
            engine.reassess()
        if islands and migrates:
            migrate(islands, state, rows, stage.population)
            engine.reassess()
        if now == stage.start and stage.recipes != setup.stages[index - 1].recipes:
            adaptation.forget(stage, state, rows)
        if adapts:
            adaptation.adapt(stage, state, rows, now)
        state.prepared[rows] = now
