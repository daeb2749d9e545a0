"""Changes to populations between generations: growing, shrinking, and leaving a race."""

from __future__ import annotations

import numpy as np

from gamete.backends.costs import order_by_merit
from gamete.backends.state import State

_PER_MEMBER = ("genomes", "scores", "violations", "costs")


def make_room(state: State, population: int) -> None:
    capacity = state.genomes.shape[1]
    if capacity < population:
        # Copies, so that every place holds a genome of the space.
        places = np.arange(population) % capacity
        arrays = state.arrays
        arrays.update(
            {name: arrays[name].take(places, axis=1) for name in _PER_MEMBER if arrays[name].size}
        )


def resize(state: State, rows: np.ndarray, population: int) -> None:
    """Shrinking keeps the best. New places are empty until children take them."""
    size = int(state.size[rows[0]])
    if population < size:
        places = state.costs[rows, :size].argsort(kind="stable")[:, :population]
    else:
        places = np.arange(population) % size
    for array in (state.genomes, state.scores, state.violations):
        if array.size:
            array[rows, :population] = array[rows[:, None], places]
    state.scores[rows, size:population] = np.nan
    state.size[rows] = population


def cut_field(state: State, teams: np.ndarray, contenders: int, maximize: bool) -> None:
    """Retires all but each team's best populations, by their leaders."""
    scores = state.summary[teams, 0]
    order = order_by_merit(scores, state.best_violation[teams], maximize)

    order = np.take_along_axis(teams, order, axis=1)
    order = np.take_along_axis(order, state.retired[order].argsort(kind="stable"), axis=1)
    state.retired[order[:, contenders:]] = True
