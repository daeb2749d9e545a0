"""One generation of many runs: scores in, survivors and each run's account out."""

from __future__ import annotations

import numpy as np

from gamete.backends.costs import costs_of, order_by_merit, violations_of
from gamete.backends.numpy import breeding
from gamete.backends.numpy.pareto import pareto_order
from gamete.backends.numpy.summary import diversity_of, spread_of
from gamete.backends.state import CROSS, MUTATE, NEW, SELECT, VOID, Brood, Plan, State
from gamete.interrupts import uninterrupted

# Scores with a last axis of objectives, and violations.
Scored = tuple[np.ndarray, np.ndarray]


class Engine:
    def __init__(self, plan: Plan, state: State, brood: Brood) -> None:
        self._plan, self._state, self._brood = plan, state, brood
        self._active = np.empty(0, np.int64)
        self._pending = 0

    def activate(self, runs: np.ndarray, /) -> None:
        self._active = runs.copy()

    def record_in(self, history: np.ndarray, /) -> None:
        self._history = history

    def breed(self, stages: int, /) -> None:
        breeding.breed(self._plan, self._state, self._brood, self._active, stages)

    def screen(self) -> int:
        self._pending = breeding.screen(self._plan, self._state, self._brood, self._active)
        return self._pending

    def ask(self) -> int:
        self.breed(SELECT | CROSS | MUTATE)
        return self.screen()

    def tell(self, scores: np.ndarray | None, violations: np.ndarray | None, /) -> int:
        self.absorb(scores, violations)
        return self.commit()

    def absorb(self, scores: np.ndarray | None, violations: np.ndarray | None, /) -> None:
        plan, state, brood, slots = self._plan, self._state, self._brood, len(self._active)
        if not plan.screened:
            return
        origins, pending = brood.origins[: slots * plan.width], brood.pending[: self._pending]
        brood.failures[:] = 0
        if scores is not None:
            copies = np.flatnonzero(origins >= 0)
            members = self._active[copies // plan.width], origins[copies]
            brood.scores[copies] = state.scores[members]
            brood.scores[pending] = scores.reshape(-1, plan.objectives)
            failed = pending[np.isnan(brood.scores[pending]).any(axis=1)]
            brood.scores[failed] = np.nan
            brood.failures[:slots] = np.bincount(failed // plan.width, minlength=slots)
            if plan.constrained:
                brood.violations[copies], brood.violations[pending] = (
                    state.violations[members],
                    violations,
                )
        voids = np.flatnonzero(origins == VOID)
        brood.scores[voids] = np.nan
        if plan.constrained:
            brood.violations[voids] = np.inf

    def commit(self) -> int:
        plan, state, size = self._plan, self._state, self._plan.population
        replaced = state.fresh[self._active] | (plan.survival == "generational")
        slots, contested = np.flatnonzero(replaced), np.flatnonzero(~replaced)
        if plan.survival in ("best", "pareto") and len(contested):
            merged = [np.concatenate(both, axis=1) for both in zip(*self._rivals(contested))]
            self._brood.order[contested] = self._order(merged[0], merged[1])
        with uninterrupted():
            spent = np.where(state.fresh[self._active], size, plan.offspring)
            if len(slots):
                places = np.arange(size)
                self._admit(slots[:, None], places, places)
                self._assess(self._active[slots])
            if len(contested):
                self._contest(contested)
            return self._account(self._brood.counts[: len(spent)] if plan.screened else spent)

    def reassess(self) -> None:
        self._assess(self._active)

    def _in_brood(self, slots: np.ndarray, first: int) -> Scored:
        rows = slots[:, None] * self._plan.width + np.arange(first, first + self._plan.population)
        violations = (
            self._brood.violations[rows] if self._plan.constrained else np.zeros(rows.shape)
        )
        return self._brood.scores[rows], violations

    def _in_state(self, runs: np.ndarray) -> Scored:
        size = self._plan.population
        scores = self._state.scores[runs, :size]
        constrained = self._plan.constrained
        return scores, self._state.violations[runs, :size] if constrained else np.zeros(
            scores.shape[:2]
        )

    def _rivals(self, slots: np.ndarray) -> tuple[Scored, Scored]:
        """The offspring, and the members as last scored."""
        plan = self._plan
        members = (
            self._in_brood(slots, plan.population)
            if plan.noisy
            else self._in_state(self._active[slots])
        )
        return self._in_brood(slots, 0), members

    def _order(self, scores: np.ndarray, violations: np.ndarray) -> np.ndarray:
        if self._plan.objectives == 1:
            return order_by_merit(scores[..., 0], violations, self._plan.maximize)
        points = zip(
            costs_of(scores, self._plan.maximize), violations_of(scores[..., 0], violations)
        )
        return np.array([pareto_order(*run) for run in points])

    def _beats(self, first: Scored, second: Scored) -> np.ndarray:
        own, other = (
            violations_of(scores[..., 0], violations) for scores, violations in (first, second)
        )
        cost, rival = (
            costs_of(scores[..., 0], self._plan.maximize) for scores, _ in (first, second)
        )
        beats: np.ndarray = (own < other) | ((own == other) & (cost < rival))
        return beats

    def _admit(self, slots: np.ndarray, children: np.ndarray, places: np.ndarray) -> None:
        state, brood = self._state, self._brood
        rows, members = slots * self._plan.width + children, (self._active[slots], places)
        state.genomes[members], state.scores[members] = brood.genomes[rows], brood.scores[rows]
        if self._plan.constrained:
            state.violations[members] = brood.violations[rows]

    def _contest(self, slots: np.ndarray) -> None:
        plan, state, size, runs = (
            self._plan,
            self._state,
            self._plan.population,
            self._active[slots],
        )
        children, members = self._rivals(slots)
        if len(plan.recipes) > 1:
            self._credit(slots, children, members)
        state.scores[runs, :size] = members[0]
        if plan.constrained:
            state.violations[runs, :size] = members[1]
        if plan.survival == "one_to_one":
            slot, child = np.nonzero(~self._beats(members, children))
            self._admit(slots[slot], child, child)
            return self._assess(runs)
        # Members stay where they are, and children take the free places in turn.
        places = self._brood.order[slots].argsort()
        slot, child = np.nonzero(places[:, :size] < size)
        free = np.nonzero(places[:, size:] >= size)[1]
        self._admit(slots[slot], child, free)
        if plan.objectives == 1:
            return self._assess(runs)
        places[slot, size + free] = places[slot, child]
        state.costs[runs, :size], state.leader[runs] = (
            places[:, size:],
            places[:, size:].argmin(axis=1),
        )

    def _credit(self, slots: np.ndarray, children: Scored, members: Scored) -> None:
        """A recipe wins with each new child that beats both of its parents."""
        plan, state, brood = self._plan, self._state, self._brood
        pairs, rows = np.arange(plan.population) % plan.pairs, np.arange(len(slots))[:, None]
        new = won = brood.origins.reshape(-1, plan.width)[slots, : plan.population] == NEW
        for side in (pairs, plan.pairs + pairs):
            mates = rows, brood.mates[slots[:, None], side]
            won = won & self._beats(children, (members[0][mates], members[1][mates]))
        counters = self._active[slots, None], brood.recipes[slots[:, None], pairs]
        np.add.at(state.tries, counters, new)
        np.add.at(state.wins, counters, won)

    def _assess(self, runs: np.ndarray) -> None:
        plan = self._plan
        scores, violations = self._in_state(runs)
        costs = costs_of(scores[..., 0], plan.maximize)
        if plan.ranked:
            order = self._order(scores, violations)
            ranks = np.tile(np.arange(plan.population), (len(runs), 1))
            if plan.objectives == 1:
                rows = np.arange(len(runs))[:, None]
                ahead, behind = (
                    (scores[rows, some], violations[rows, some])
                    for some in (order[:, :-1], order[:, 1:])
                )
                ranks[:, 1:] *= self._beats(ahead, behind)
            np.put_along_axis(costs, order, np.maximum.accumulate(ranks, axis=1), axis=1)
        self._state.costs[runs, : plan.population] = costs
        self._state.leader[runs] = costs.argmin(axis=1)

    def _account(self, spent: np.ndarray) -> int:
        plan, state, runs = self._plan, self._state, self._active
        now = state.generation[runs]
        state.generation[runs] += 1
        state.evaluations[runs] += spent
        state.failures[runs] += self._brood.failures[: len(runs)]
        state.novel[runs[spent > 0]] = now[spent > 0]
        state.fresh[runs] = False

        scores, violations = self._in_state(runs)
        leaders = np.arange(len(runs)), state.leader[runs]
        best = state.best_score[runs, None], state.best_violation[runs]
        improved = self._beats((scores[leaders], violations[leaders]), best)
        better = runs[improved]
        state.best_genome[better] = state.genomes[better, state.leader[better]]
        state.best_score[better] = scores[leaders][improved, 0]
        state.best_violation[better] = violations[leaders][improved]
        state.improved[better] = now[improved]

        summary = np.full((len(runs), 3 * plan.objectives + 2), np.nan)
        for k in range(plan.objectives):
            summary[:, 3 * k : 3 * k + 3] = np.transpose(
                spread_of(scores[..., k])[:: -1 if plan.maximize else 1]
            )
        if plan.objectives == 1:
            # Only a restart parts these rules from their best, which they then hold as an archive.
            archives = plan.survival != "generational" and not plan.noisy
            summary[:, 0] = state.best_score[runs] if archives else scores[leaders][:, 0]
        summary[:, -2] = state.evaluations[runs]
        if plan.tracked:
            summary[:, -1] = diversity_of(plan.layout, state.genomes[:, : plan.population], runs)
        state.summary[runs] = summary
        if plan.tracked:
            self._history[now, runs] = summary
        else:
            with np.errstate(all="ignore"):
                self._history[now[0]] += summary.sum(axis=0)
        return len(better)
