"""A search of very many tiny runs, whose generations the native backend fuses with their scores."""

from __future__ import annotations

import math

import numpy as np

from gamete.backends.native import NativeBackend
from gamete.engine.planning import new_state, plan_of
from gamete.engine.search import Search
from gamete.engine.setup import Setup
from gamete.engine.stopping import NEVER, Reason, Rules
from gamete.engine.variation import has_functions
from gamete.machine import require_memory

# A run's members and records, in the kernel, the state and a callback's result.
_BYTES_PER_RUN = 350


def suits(setup: Setup, backend: object, rules: Rules) -> bool:
    """The kernel takes only plain searches; it gives the results that any other engine would."""
    stage = setup.stages[0]
    return (
        isinstance(backend, NativeBackend)
        and len(setup.stages) == setup.members == 1
        and setup.initial is None
        and not (setup.repair or setup.islands or has_functions(stage))
        and rules.patience == NEVER
        and backend.suits_swarm(plan_of(setup, stage, False))
    )


class SwarmSearch(Search):
    def __init__(
        self, setup: Setup, backend: NativeBackend, rules: Rules, units: range, targets: np.ndarray
    ) -> None:
        require_memory(len(units) * _BYTES_PER_RUN, f"keeping {len(units):,} pixels in step")
        plan = plan_of(setup, setup.stages[0], False)
        # The kernel keeps the populations, so the state has no places for them.
        state = new_state(setup._replace(stages=[setup.stages[0]._replace(population=0)]), units)
        super().__init__(setup, backend, rules, state, False, units.start)
        enough = math.inf if rules.target is None else math.ceil(rules.target)
        self._swarm, self._left = backend.swarm(plan, state, targets, enough), len(units)
        # All runs spend alike, so a budget is a number of generations.
        self._last, self._reason = min(
            (rules.generations, Reason.GENERATIONS),
            ((rules.evaluations - plan.population) // plan.offspring, Reason.EVALUATIONS),
        )

    def advance(self) -> bool:
        if self._left and self.generation <= self._last:
            return True
        self.stop(self._reason)
        return False

    def step(self) -> None:
        self._reserve_history(self.generation + 1)
        self._left = self._swarm.step(self.history[self.generation])
        self.generation += 1

    def settle(self) -> None:
        if not self.reasons[0]:
            self._swarm.settle()

    def stop(self, reason: Reason) -> None:
        self.settle()
        if not self.reasons[0]:
            reached = self.rules.reached(self.state.best_score, None, True).view(np.uint8)
            self.reasons = reached * int(Reason.TARGET) + (1 - reached) * int(reason)
        self._left = 0
