"""Islands: populations of one run that evolve apart and now and then exchange their best."""

from __future__ import annotations

import numpy as np

from gamete.backends.state import State
from gamete.checks import one_of, whole
from gamete.values import Value


class Islands(Value):
    """Every `interval` generations, copies of each island's best `migrants` replace the worst of
    the next island (`ring`) or of all the others (`full`), and at most half of any."""

    count: int
    topology: str
    interval: int
    migrants: int

    def __init__(
        self, count: int = 4, topology: str = "ring", interval: int = 20, migrants: int = 1
    ) -> None:
        self._set(
            count=whole("count", count, 1),
            topology=one_of("topology", topology, ("ring", "full")),
            interval=whole("interval", interval, 1),
            migrants=whole("migrants", migrants, 0),
        )


def migrate(islands: Islands, state: State, active: np.ndarray, size: int) -> None:
    groups = active.reshape(-1, islands.count)
    senders = min(1, islands.count - 1) if islands.topology == "ring" else islands.count - 1
    # Every sender's best comes before any sender's second best.
    rank, distance = np.divmod(
        np.arange(min(senders * islands.migrants, size // 2)), max(1, senders)
    )
    order = state.costs[groups, :size].argsort(kind="stable")
    sources = (np.arange(islands.count)[:, None] - 1 - distance) % islands.count
    leaving = groups[:, sources], order[:, sources, rank]
    replaced = groups[..., None], order[..., size - len(rank) :]
    for array in (state.genomes, state.scores, state.violations):
        if array.size:
            array[replaced] = array[leaving]
