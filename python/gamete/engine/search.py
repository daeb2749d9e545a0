"""The one loop's state machine: `advance`, `ask`, `tell`, for a batch of units."""

from __future__ import annotations

import bisect
from typing import TYPE_CHECKING

import numpy as np

from gamete.algorithms.stage import Stage
from gamete.backends.state import Brood, State
from gamete.engine import adaptation, reshaping
from gamete.engine.directions import order_by_directions
from gamete.engine.planning import generation_cost, plan_of
from gamete.engine.preparation import prepare
from gamete.engine.setup import Setup
from gamete.engine.stopping import NEVER, Reason, Rules
from gamete.engine.variation import Variation, has_functions
from gamete.machine import require_memory

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend


class Search:
    """Generations go by at the cost of two backend calls. Everything else (stop rules, stages,
    migration, adaptation) is looked at only in the generation when it is next `due`.

    With `tracked`, the history has a summary per generation and state row, else only their sums.
    """

    def __init__(
        self,
        setup: Setup,
        backend: Backend,
        rules: Rules,
        state: State,
        tracked: bool,
        first_unit: int = 0,
    ) -> None:
        self.setup, self.backend, self.rules, self.state = setup, backend, rules, state
        self.tracked, self.first_unit = tracked, first_unit
        self.teams = np.arange(len(state.keys)).reshape(-1, setup.members)
        self.reasons = np.zeros(len(self.teams), np.uint8)
        self.history = np.zeros((0, *state.summary.shape[not tracked :]))
        self.active = self.teams[:0, 0]
        self.generation = self.due = self.epoch_end = 0
        self.stage: Stage | None = None
        self._starts = [stage.start for stage in setup.stages]
        self._watches_target = rules.target is not None and not setup.islands
        # After resuming under new rules, units that had stopped must first catch up.
        self.in_step = not state.generation.any()

    def advance(self) -> bool:
        """Whether there is another generation to make."""
        return self.generation < self.due or self._review()

    def ask(self) -> int:
        """Breeds, and returns the number of the brood's pending rows."""
        if self._variation is None:
            return self.engine.ask()
        self._variation.breed(self.engine, self.active)
        return self.engine.screen()

    def tell(self, scores: np.ndarray | None, violations: np.ndarray | None) -> None:
        try:
            if self._by_directions:
                self.engine.absorb(scores, violations)
                order_by_directions(self.backend, self.plan, self.state, self.brood, self.active)
                improved = self.engine.commit()
            else:
                improved = self.engine.tell(scores, violations)
            self.generation += 1
            if improved and self._watches_target:
                self._retire_winners()
        except BaseException:
            # Ctrl-C may land just after a commit.
            self.generation = int(self.state.generation[self.active].max(initial=self.generation))
            self.due = 0
            raise

    def tell_nothing(self) -> None:
        """For a generation with no pending rows."""
        objectives = self.setup.objectives
        self.tell(np.empty((0, objectives) if objectives > 1 else 0), np.empty(0))

    def settle(self) -> None:
        """Brings the state up to date for reading; this engine keeps it so."""

    def stop(self, reason: Reason) -> None:
        self.reasons[self.reasons == 0] = reason
        self.due = 0

    def _retire_winners(self) -> None:
        """The target's part of a review, on its own because it can end runs at any time."""
        state, active = self.state, self.active
        violations = state.best_violation.take(active) if self.setup.constrained else None
        won = self.rules.reached(state.best_score.take(active), violations, self.setup.maximize)
        winners = active[won]
        if len(winners) == len(active) or (len(winners) and self.setup.members > 1):
            self.due = 0
        elif len(winners):
            self.reasons[winners] = int(Reason.TARGET)
            self._activate(active[~won])

    def _activate(self, rows: np.ndarray) -> None:
        self.active = rows
        self.engine.activate(rows)

    def _review(self) -> bool:
        """Stops the units that must, and readies the rest."""
        now, reasons = self.generation, self.reasons
        if now > self.rules.generations and self.rules.target is None and self.in_step:
            self.stop(Reason.GENERATIONS)
        while len(units := (reasons == 0).nonzero()[0]):
            ahead = NEVER
            if not self.in_step:
                units, now, ahead = self._furthest_behind(units)
            index = bisect.bisect_right(self._starts, now) - 1
            if self.due and now < self.epoch_end and self.in_step:
                quiet = self.epoch_end - now  # Only adaptation is due.
            else:
                units, quiet = self._judge(units, self.setup.stages[index], now)
            if len(units):
                self._ready(
                    units, index, now, min(now + quiet, ahead, *self._starts[index + 1 : index + 2])
                )
                return True
        return False

    def _furthest_behind(self, units: np.ndarray) -> tuple[np.ndarray, int, int]:
        """Those units, their generation, and the next at which others wait."""
        reached = self.state.generation[self.teams].max(axis=1)
        now = int(reached[units].min())
        ahead = int(reached.min(where=reached > now, initial=NEVER))
        self.in_step = ahead == NEVER
        return units[reached[units] == now], now, ahead

    def _judge(self, units: np.ndarray, stage: Stage, now: int) -> tuple[np.ndarray, int]:
        """The units that go on, and for how many generations they need no review."""
        setup, rules, islands = self.setup, self.rules, self.setup.islands
        cost = generation_cost(setup, stage)
        if now == 0:
            affordable = (rules.evaluations - generation_cost(setup, stage, first=True)) // cost
            return units, 1 + (
                0 if islands else min(rules.generations, affordable, rules.patience, rules.idle)
            )
        # Islands may be on other machines within an epoch, so their progress counts at its end.
        settled = not islands or (now - 1) % islands.interval == 0
        reasons, quiet = rules.judge(
            self.state, self.teams[units], now - 1, cost, setup.maximize, settled
        )
        self.reasons[units] = reasons
        return units[reasons == 0], min(quiet, -now % islands.interval + 1) if islands else quiet

    def _ready(self, units: np.ndarray, index: int, now: int, end: int) -> None:
        setup, state, teams = self.setup, self.state, self.teams[units]
        stage = setup.stages[index]
        if stage is not self.stage:
            self._bind(stage)
        prepare(setup, index, state, self.engine, teams, now)
        self._activate(teams[~state.retired[teams]])
        self._variation = None
        if setup.repair or has_functions(stage) or (now == 0 and setup.initial is not None):
            self._variation = Variation(setup, self.backend, stage, self.plan, state, self.brood)
        self.generation, self.epoch_end = now, min(end, now + max(now, 128))
        self._reserve_history(self.epoch_end)
        self.engine.record_in(self.history)
        next_look = now - now % adaptation.INTERVAL + adaptation.INTERVAL
        self.due = min(self.epoch_end, next_look if adaptation.adapts(stage) else NEVER)

    def _reserve_history(self, generations: int) -> None:
        if (kept := len(self.history)) < generations:
            longer = np.zeros((generations + kept // 2 + 16, *self.history.shape[1:]))
            longer[:kept] = self.history
            self.history = longer

    def _bind(self, stage: Stage) -> None:
        require_memory(
            len(self.teams) * self.setup.bytes_per_unit(stage), f"population {stage.population:,}"
        )
        reshaping.make_room(self.state, stage.population)
        self.plan = plan_of(self.setup, stage, self.tracked)
        self.width, self._by_directions = self.plan.width, self.plan.survival == "external"
        self.brood = Brood(self.plan, len(self.state.keys))
        self.engine = self.backend.engine(self.plan, self.state, self.brood)
        self.stage = stage
