"""One generation of the genetic algorithm for many runs: scores in, survivors out."""

import numpy as np

from gamete.backends.costs import beats, costs_of, order_by_merit, violation_keys
from gamete.backends.ga_arrays import CROSS, MUTATE, NEW, SELECT, VOID, Offspring, Plan, State
from gamete.backends.numpy.coverage import coverage_order
from gamete.backends.numpy.ga import breeding
from gamete.backends.numpy.ga.adaptation import adapt
from gamete.backends.numpy.pareto import pareto_order

# Scores with a last axis of objectives, and violations.
Scored = tuple[np.ndarray, np.ndarray]


class Engine:
    def __init__(self, plan: Plan, state: State, offspring: Offspring) -> None:
        self._plan, self._state, self._offspring = plan, state, offspring
        self._active = np.empty(0, np.int64)
        self._pending = 0

    def activate(self, runs: np.ndarray, /) -> None:
        self._active = runs.copy()

    def breed(self, steps: int, attempt: int, /) -> None:
        breeding.breed(self._plan, self._state, self._offspring, self._active, steps, attempt)

    def list_pending(self) -> int:
        self._pending = breeding.list_pending(
            self._plan, self._state, self._offspring, self._active
        )
        return self._pending

    def ask(self) -> int:
        self.breed(SELECT | CROSS | MUTATE, 0)
        return self.list_pending()

    def tell(self, scores: np.ndarray, violations: np.ndarray | None, /) -> None:
        self.absorb(scores, violations)
        self.commit()

    def absorb(self, scores: np.ndarray, violations: np.ndarray | None, /) -> None:
        plan, state, offspring = self._plan, self._state, self._offspring
        origins = offspring.origins[: len(self._active) * plan.width]
        pending = offspring.pending[: self._pending]
        copies, voids = np.flatnonzero(origins >= 0), np.flatnonzero(origins == VOID)
        copied = self._active[copies // plan.width], origins[copies]
        offspring.scores[copies], offspring.scores[voids] = state.scores[copied], np.nan
        offspring.scores[pending] = scores.reshape(-1, plan.objectives)
        if violations is not None:
            self._plan = plan._replace(constrained=True)
            offspring.violations[copies] = state.violations[copied]
            offspring.violations[pending], offspring.violations[voids] = violations, np.inf

    def commit(self) -> None:
        plan, state, active = self._plan, self._state, self._active
        replaced = state.restarting[active] | (plan.survival == "generational")
        slots, contested = np.flatnonzero(replaced), np.flatnonzero(~replaced)
        if plan.survival in ("best", "pareto", "coverage") and len(contested):
            merged = [np.concatenate(both, axis=1) for both in zip(*self._rivals(contested))]
            self._offspring.order[contested] = self._order(merged[0], merged[1], plan.survival)
        if len(slots):
            places = np.arange(plan.population)
            self._admit(slots[:, None], places, places)
            self._assess(active[slots])
        if len(contested):
            self._contest(contested)
        state.generation[active] += 1
        state.restarting[active] = False
        if len(plan.recipes) > 1:
            adapt(plan, state, active)

    def reassess(self, constrained: bool, /) -> None:
        self._plan = self._plan._replace(constrained=constrained or self._plan.constrained)
        self._assess(self._active)

    def _in_offspring(self, slots: np.ndarray, first: int) -> Scored:
        rows = slots[:, None] * self._plan.width + np.arange(first, first + self._plan.population)
        violations = (
            self._offspring.violations[rows] if self._plan.constrained else np.zeros(rows.shape)
        )
        return self._offspring.scores[rows], violations

    def _in_state(self, runs: np.ndarray) -> Scored:
        size = self._plan.population
        scores = self._state.scores[runs, :size]
        constrained = self._plan.constrained
        return scores, self._state.violations[runs, :size] if constrained else np.zeros(
            scores.shape[:2]
        )

    def _rivals(self, slots: np.ndarray) -> tuple[Scored, Scored]:
        """The children, and the population as last scored."""
        plan = self._plan
        individuals = (
            self._in_offspring(slots, plan.population)
            if plan.noisy
            else self._in_state(self._active[slots])
        )
        return self._in_offspring(slots, 0), individuals

    def _order(self, scores: np.ndarray, violations: np.ndarray, survival: str = "") -> np.ndarray:
        if self._plan.objectives == 1:
            return order_by_merit(scores[..., 0], violations)
        points = zip(costs_of(scores), violation_keys(scores[..., 0], violations))
        if survival == "coverage":
            return np.array([coverage_order(*run, self._plan.population) for run in points])
        return np.array([pareto_order(*run) for run in points])

    @staticmethod
    def _beats(first: Scored, second: Scored) -> np.ndarray:
        return beats(first[0][..., 0], first[1], second[0][..., 0], second[1])

    @staticmethod
    def _dominates(first: Scored, second: Scored) -> np.ndarray:
        own, other = (violation_keys(scores[..., 0], each) for scores, each in (first, second))
        better = (first[0] < second[0]).any(axis=-1) & ~(first[0] > second[0]).any(axis=-1)
        return np.where(own == other, better, own < other)

    def _admit(self, slots: np.ndarray, children: np.ndarray, places: np.ndarray) -> None:
        state, offspring = self._state, self._offspring
        rows, individuals = slots * self._plan.width + children, (self._active[slots], places)
        state.genomes[individuals], state.scores[individuals] = (
            offspring.genomes[rows],
            offspring.scores[rows],
        )
        if self._plan.constrained:
            state.violations[individuals] = offspring.violations[rows]

    def _contest(self, slots: np.ndarray) -> None:
        plan, state, size, runs = (
            self._plan,
            self._state,
            self._plan.population,
            self._active[slots],
        )
        children, individuals = self._rivals(slots)
        if len(plan.recipes) > 1:
            self._credit(slots, children, individuals)
        state.scores[runs, :size] = individuals[0]
        if plan.constrained:
            state.violations[runs, :size] = individuals[1]
        if plan.survival == "one_to_one":
            slot, child = np.nonzero(~self._beats(individuals, children))
            self._admit(slots[slot], child, child)
            return self._assess(runs)
        # Individuals stay where they are, and children take the free places in turn.
        places = self._offspring.order[slots].argsort()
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

    def _credit(self, slots: np.ndarray, children: Scored, individuals: Scored) -> None:
        """A recipe wins with each new child that beats both of its parents. With several objectives
        that is rare, so the child need only survive, and dominate one of them."""
        plan, state, offspring = self._plan, self._state, self._offspring
        pairs, rows = np.arange(plan.population) % plan.pairs, np.arange(len(slots))[:, None]
        new = offspring.origins.reshape(-1, plan.width)[slots, : plan.population] == NEW
        mates = [(rows, offspring.mates[slots[:, None], k]) for k in (pairs, plan.pairs + pairs)]
        own, other = ((individuals[0][each], individuals[1][each]) for each in mates)
        if plan.objectives == 1:
            won = new & self._beats(children, own) & self._beats(children, other)
        else:
            won = new & (offspring.order[slots].argsort()[:, : plan.population] < plan.population)
            won &= self._dominates(children, own) | self._dominates(children, other)
        counters = self._active[slots, None], offspring.recipes[slots[:, None], pairs]
        np.add.at(state.tries, counters, new)
        np.add.at(state.wins, counters, won)

    def _assess(self, runs: np.ndarray) -> None:
        plan = self._plan
        scores, violations = self._in_state(runs)
        costs = costs_of(scores[..., 0])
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
