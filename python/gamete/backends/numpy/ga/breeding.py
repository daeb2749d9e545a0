"""Offspring from a state: sampling, selection, variation, and finding what needs a score."""

import numpy as np

from gamete.backends.ga_arrays import CROSS, MUTATE, NEW, SELECT, VOID, Offspring, Plan, State
from gamete.backends.keys import subkeys
from gamete.backends.layout import Layout
from gamete.backends.numpy import numbers
from gamete.backends.numpy.mutation import flip_among
from gamete.backends.numpy.random import Purpose, below, draw, draws, random_order, row_keys, unit
from gamete.backends.numpy.selection import select
from gamete.backends.numpy.storage import pack
from gamete.backends.numpy.variation import cross, mutate, resize_subsets


def sample(layout: Layout, keys: np.ndarray) -> np.ndarray:
    if layout.parts:
        parts = enumerate(layout.parts)
        return np.hstack([sample(part, subkeys(keys, np.array([k]))) for k, part in parts])
    if layout.ones:
        words = np.zeros((len(keys), layout.words), np.uint64)
        resize_subsets(layout, words, None, keys)
        return words
    if layout.family == "permutation":
        return pack(layout, random_order(keys, layout.genes))
    if layout.family == "bits":
        words = draws(keys, Purpose.SAMPLE, layout.words)
        words[:, -1] &= 2 ** (layout.genes - 64 * (layout.words - 1)) - 1
        return words
    words = draws(keys, Purpose.SAMPLE, layout.genes)
    if layout.family == "symbols":
        return pack(layout, below(words, layout.alphabet))
    return pack(layout, numbers.any_value(layout, unit(words)))


def breed(
    plan: Plan, state: State, offspring: Offspring, active: np.ndarray, steps: int, attempt: int
) -> None:
    size, pairs, layout = plan.population, plan.pairs, plan.layout
    keys, restarting = (
        subkeys(state.keys[active], state.generation[active] + (attempt << 32)),
        state.restarting[active],
    )
    rows = offspring.genomes.reshape(-1, plan.width, layout.words)
    if steps & SELECT and restarting.any():
        sampled = sample(layout, row_keys(keys[restarting], size).ravel())
        rows[np.flatnonzero(restarting), :size] = sampled.reshape(-1, size, layout.words)
    slots, runs, keys = np.flatnonzero(~restarting), active[~restarting], keys[~restarting]
    if not len(slots):
        return
    if steps & SELECT:
        _choose_mates(plan, state, offspring, slots, runs, keys)
    if steps == SELECT:
        return
    children = state.genomes[runs[:, None], offspring.mates[slots]]
    if not steps & CROSS:
        children[:, : plan.children] = rows[slots, : plan.children]
    child_keys = row_keys(keys, pairs)
    for number, (crossover, mutation) in enumerate(plan.recipes):
        follows = (
            offspring.recipes[slots] == number
            if len(plan.recipes) > 1
            else np.ones((len(slots), pairs))
        )
        slot, pair = np.nonzero(follows)
        left, right, mates = (
            children[slot, pair],
            children[slot, pairs + pair],
            offspring.mates[slots],
        )
        if steps & CROSS:
            individuals = state.genomes[:, :size]
            lineage = numbers.Lineage(
                individuals, runs[slot], mates[slot, pair], mates[slot, pairs + pair]
            )
            cross(crossover, layout, left, right, child_keys[slot, pair], plan.siblings, lineage)
        for distance, some in [(0, left), (pairs, right)][: 1 + plan.siblings]:
            if steps & MUTATE:
                mutate(mutation, layout, some, child_keys[slot, pair], distance)
            children[slot, distance + pair] = some
    if steps & MUTATE:
        flip_among(plan.recipes[0].mutation, layout, children[:, : plan.children], keys)
        _carry_individuals(plan, state, offspring, slots, runs)
    rows[slots, : plan.children] = children[:, : plan.children]


def _choose_mates(
    plan: Plan,
    state: State,
    offspring: Offspring,
    slots: np.ndarray,
    runs: np.ndarray,
    keys: np.ndarray,
) -> None:
    pairs, maximize = plan.pairs, plan.negated and not plan.ranked
    count = 2 * pairs if plan.siblings or plan.selection.kind == "tournament" else pairs
    costs = state.costs[runs, : plan.population]
    offspring.mates[slots, -count:] = select(plan.selection, costs, maximize, keys, count)
    if not plan.siblings:
        offspring.mates[slots, :pairs] = np.arange(pairs)
    if len(plan.recipes) > 1:
        passed = state.shares[runs, : len(plan.recipes) - 1].cumsum(axis=1)
        fractions = unit(draw(row_keys(keys, pairs), Purpose.RECIPE))
        offspring.recipes[slots] = (fractions[..., None] >= passed[:, None]).sum(axis=2)


def _carry_individuals(
    plan: Plan, state: State, offspring: Offspring, slots: np.ndarray, runs: np.ndarray
) -> None:
    """The rows after the children copy individuals: the elites or, under noise, all of them."""
    if plan.elites > 1:
        individuals = state.costs[runs, : plan.population].argsort(kind="stable")[:, : plan.elites]
    else:
        individuals = (
            state.leader[runs, None] if plan.elites else np.arange(plan.width - plan.children)
        )
    rows = slots[:, None] * plan.width + np.arange(plan.children, plan.width)
    offspring.genomes[rows] = state.genomes[runs[:, None], individuals]
    offspring.origins[rows] = individuals


def list_pending(plan: Plan, state: State, offspring: Offspring, active: np.ndarray) -> int:
    slots, count, restarting = len(active), plan.children, state.restarting[active]
    children = offspring.genomes.reshape(-1, plan.width, plan.layout.words)[:slots, :count]
    origins = offspring.origins.reshape(-1, plan.width)[:slots]
    origins[:, :count] = NEW
    if plan.distinct:
        individuals = state.genomes[active, : plan.population]
        origins[:, :count][_repeats(individuals, children, restarting)] = VOID
    elif plan.finds_copies and not plan.noisy:
        mates = np.where(restarting[:, None], 0, offspring.mates[:slots])
        for parents in (mates[:, :count], np.roll(mates, plan.pairs, axis=1)[:, :count]):
            copies = (children == state.genomes[active[:, None], parents]).all(axis=2)
            copies &= ~restarting[:, None]
            np.maximum(origins[:, :count], np.where(copies, parents, NEW), out=origins[:, :count])
    if plan.noisy:
        origins[:, count:] = NEW
    origins[restarting, count:] = NEW if plan.survival == "generational" else VOID
    pending = np.flatnonzero(origins == NEW)
    offspring.pending[: len(pending)] = pending
    offspring.pending_runs[: len(pending)] = active[pending // plan.width]
    return len(pending)


def _repeats(individuals: np.ndarray, children: np.ndarray, restarting: np.ndarray) -> np.ndarray:
    """Marks the children equal to an individual or an earlier child. Restarting runs have none."""
    runs, size, words = individuals.shape
    labelled = np.empty((runs, 2 * size, words + 1), np.uint64)
    labelled[:, :size, 1:], labelled[:, size:, 1:] = individuals, children
    labelled[..., 0] = 2 * np.arange(runs)[:, None]
    labelled[restarting, :size, 0] += 1
    rows = labelled.view(f"V{8 * (words + 1)}").ravel()
    repeated = np.ones(len(rows), np.bool_)
    repeated[np.unique(rows, return_index=True)[1]] = False
    return repeated.reshape(runs, -1)[:, size:]
