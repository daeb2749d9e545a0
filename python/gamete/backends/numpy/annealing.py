"""Simulated annealing on a batch of neighbours at a time, with a weight for each constraint.
`gamete.algorithms.annealing` describes the arrays."""

import functools
from typing import Any

import numpy as np

from gamete.backends import portable
from gamete.backends.costs import LARGEST, costs_of, order_by_merit
from gamete.backends.keys import subkey
from gamete.backends.layout import Layout
from gamete.backends.numpy.ga.breeding import sample
from gamete.backends.numpy.linear import sum_rows, total
from gamete.backends.numpy.random import Purpose, below, draws, row_keys, unit
from gamete.backends.numpy.storage import pack, symbols_of
from gamete.backends.numpy.variation import mutate

# Before the first two, the current genome has no score; before the first, there is none.
UNPLACED, UNSCORED, DESCENDING, COOLING = range(4)
_BATCHES_AT_ONE_SIZE = 128


class _Walk:
    def __init__(
        self,
        layout: Layout,
        state: dict[str, np.ndarray],
        batch: dict[str, np.ndarray],
        run: int,
        constraints: int,
    ) -> None:
        self.layout, self.constraints, self.pace = layout, constraints, state["pace"][run]
        self.size, self.least = int(self.pace[0]), int(batch["least_size"][0])
        self.most = state["genomes"].shape[1]
        self.key = np.array(
            subkey(int(state["keys"][run]), int(state["generation"][run])), np.uint64
        )
        self.notes, self.current, self.schedule = (
            state["notes"][run],
            state["current"][run],
            batch["schedule"],
        )
        self.values, self.weights, self.units = state["values"][run]
        self.tries, self.wins = state["successes"][run]
        self.alphabet, self.guided = layout.alphabet or 2, state["effects"].shape[1] > 0
        self.effects = state["effects"][run].reshape(-1, self.alphabet, len(self.values))
        self.genomes, self.moves = (
            batch["genomes"][run * self.most :][: self.size],
            batch["moves"][run, : self.size],
        )

    def merit(self, values: np.ndarray) -> Any:
        """The score, plus each constraint's violation times its weight."""
        met = (np.arange(values.shape[-1]) > 0) & (values <= 0)
        return costs_of(total(self.weights * np.where(met, 0, values)))

    def choose_move(self, kinds: int) -> int:
        """Each kind gets a small share, and the rest by the square of its rate of success."""
        rates = (self.wins[:kinds] + 1) / (self.tries[:kinds] + 16)
        shares = 0.15 / kinds + 0.85 * (rates * rates) / sum_rows(rates * rates)
        left = np.r_[unit(draws(self.key, Purpose.RECIPE, 1)), -shares[:-1]].cumsum()
        return int((left[1:] >= 0).sum())

    def propose(self, mutations: list[Any]) -> None:
        keys, scored = row_keys(self.key, self.size), self.notes[0] > UNSCORED
        if self.notes[0] == UNPLACED:
            self.genomes[:] = sample(self.layout, keys)
        elif (kind := self.choose_move(len(mutations) + (self.guided and scored))) == len(
            mutations
        ):
            self.propose_guided(keys)
        else:
            # An unscored genome goes along unchanged, as the last row.
            self.genomes[:], count = self.current, self.size - (not scored)
            mutate(mutations[kind], self.layout, self.genomes[:count], keys[:count], 0)

    def propose_guided(self, keys: np.ndarray) -> None:
        """Each row makes the most promising of some random changes, by what it did when last tried.
        One that should be a gain is built on by the rows after it."""
        symbols, expected = symbols_of(self.layout, self.current), self.values
        rows, base, merit = (
            np.zeros((self.size, len(symbols)), np.int64),
            self.size,
            self.merit(expected),
        )
        contenders = min(max(8192 // len(expected), 8), 64 if self.constraints else 16)
        for row, drawn in enumerate(draws(keys, Purpose.SITES, contenders)):
            genes = below(drawn, len(symbols))
            old = symbols[genes]
            new = (old + 1 + below(drawn >> 32, self.alphabet - 1)) % self.alphabet
            after = expected + (self.effects[genes, new] - self.effects[genes, old])
            best = int((merits := self.merit(after)).argmin())
            rows[row], self.moves[row] = symbols, (base, genes[best], old[best], new[best])
            rows[row, genes[best]] = new[best]
            if merits[best] < merit:
                symbols, expected, base, merit = rows[row], after[best], row, merits[best]
        self.genomes[:] = pack(self.layout, rows)

    def learn_effects(self, values: np.ndarray) -> None:
        for row, (base, gene, old, new) in enumerate(self.moves):
            change = values[row] - (values[base] if base < row else self.values)
            self.effects[gene, new] = self.effects[gene, old] + np.where(
                np.abs(change) < 1e150, change, 0
            )

    def find_units(self, values: np.ndarray) -> None:
        """A constraint's first weight makes its largest change in a batch worth the score's."""
        changes = np.abs(values - self.values)
        largest = np.where(changes < np.inf, changes, 0).max(axis=0)
        self.units[0] = self.units[0] or largest[0]
        new = 1 + np.flatnonzero((self.units[1:] == 0) & (largest[1:] > 0))
        self.weights[new] = self.units[new] = ((self.units[0] or 1) / largest[new]).clip(
            1e-100, 1e100
        )

    def adapt_weights(self, before: np.ndarray) -> None:
        """A weight rises while its constraint is violated and gets no better. All fall while all
        hold and the score gets no better."""
        rise, values = 1 + self.schedule[2], self.values
        if (values[1:] <= 0).all():
            self.weights /= 1 if values[0] < before[0] else rise
        else:
            self.weights[(values > 0) & (values >= before)] *= rise
        self.weights[:] = np.r_[1, self.weights.clip(1e-6 * self.units, 1e12 * self.units)[1:]]

    def cool(self, passing: float, typical: float, gained: bool) -> None:
        """The temperature follows a falling rate of passing neighbours, so it needs no scale."""
        stage, temperature, age, length = self.notes
        first_rate, log_fall, _, first_cycle, growth = self.schedule
        self.notes[2] = age = 0 if stage == DESCENDING and gained else age + self.size
        if stage == DESCENDING:
            if age > first_cycle / 4 or self.constraints:
                self.notes[:] = COOLING, 0, 0, first_cycle
            return
        rate = first_rate * portable.exp(-log_fall * min(age / length, 1))
        temperature *= max(1.02 - 0.02 * passing / (rate * self.size), 0.7)
        if typical > 0 and not 1e-6 * typical < temperature < 1e3 * typical:
            temperature = typical / 4
        self.notes[1:] = (
            (4 * temperature, 0, length * growth) if age >= length else (temperature, age, length)
        )

    def step(self, values: np.ndarray, violations: np.ndarray) -> None:
        merit, size, temperature = self.merit(self.values), self.size, self.notes[1]
        if self.notes[0] <= UNSCORED or not merit < LARGEST:
            self.notes[0] = COOLING if self.notes[3] > 0 else DESCENDING
            best = order_by_merit(values[:, 0], violations)[0]
            self.current[:], self.values[:] = self.genomes[best], values[best]
            return
        if (kind := self.choose_move(len(self.tries) - 1 + self.guided)) == len(self.tries) - 1:
            self.learn_effects(values)
        if self.constraints:
            self.find_units(values)
        changes = np.pad(self.merit(values) - self.merit(self.values), (0, -size % 8))
        # A neighbour passes with the Metropolis probability. Of those that do, the luckiest wins.
        margins = changes + temperature * portable.log(
            unit(draws(self.key, Purpose.SELECT, len(changes)))
        )
        worse, best = (changes > 0) & (changes < 1e300), margins[:size].argmin()
        passing = total(np.where(worse, portable.exp(np.fmax(-changes / temperature, -700)), 0))
        self.tries *= 0.999
        self.wins *= 0.999
        self.tries[kind] += size
        self.wins[kind] += ((margins < 0) & (changes != 0)).sum()
        self.pace[1] += (margins[:size] <= 0).sum()
        before = self.values.copy()
        if margins[best] <= 0:
            self.current[:], self.values[:] = self.genomes[best], values[best]
        if self.constraints:
            self.adapt_weights(before)
        self.cool(passing, total(np.where(worse, changes, 0)) / size, changes[best] < 0)

    def next_size(self) -> int:
        """Only one neighbour of a batch is taken, so a batch grows only while few have even one
        that passes. Weights and effects are learnt batch by batch, so with those it never does."""
        rate, size = self.pace[1] / (_BATCHES_AT_ONE_SIZE * self.size), self.least
        most = self.least if self.constraints or self.guided else self.most
        while 2 * size <= most and 2 * size * rate <= 0.25:
            size *= 2
        return size


class Annealer:
    def __init__(
        self,
        layout: Layout,
        mutations: list[Any],
        state: dict[str, np.ndarray],
        batch: dict[str, np.ndarray],
        constraints: int,
    ) -> None:
        self._mutations, self._state = mutations, state
        self._walk = functools.partial(_Walk, layout, state, batch, constraints=constraints)

    def ask(self, runs: np.ndarray, /) -> None:
        with np.errstate(all="ignore"):
            for run in runs.tolist():
                self._walk(run).propose(self._mutations)

    def tell(
        self,
        runs: np.ndarray,
        scores: np.ndarray,
        violations: np.ndarray | None,
        constraints: np.ndarray | None,
        /,
    ) -> bool:
        state, values = self._state, np.zeros((len(scores), self._state["values"].shape[2]))
        values[:, 0] = scores
        if constraints is not None:
            values[:, 1 : 1 + constraints.shape[1]] = constraints
        first, resized = 0, False
        for run in runs.tolist():
            walk = self._walk(run)
            rows, own = slice(first, first := first + walk.size), (run, slice(walk.size))
            state["scores"][run] = np.nan
            state["genomes"][own], state["scores"][own] = walk.genomes, scores[rows, None]
            state["violations"][own] = 0 if violations is None else violations[rows]
            with np.errstate(all="ignore"):
                walk.step(values[rows], state["violations"][own])
            state["generation"][run] += 1
            if state["generation"][run] % _BATCHES_AT_ONE_SIZE == 0:
                walk.pace[:] = walk.next_size(), 0
                resized |= bool(walk.pace[0] != walk.size)
        return resized
