"""A brood from a state: sampling, selection, variation, and finding what needs a score."""

from __future__ import annotations

import numpy as np

from gamete.backends.keys import subkeys
from gamete.backends.layout import Layout
from gamete.backends.numpy import numbers
from gamete.backends.numpy.crossover import cross
from gamete.backends.numpy.mutation import flip_among, mutate
from gamete.backends.numpy.random import Purpose, below, draw, draws, random_order, row_keys, unit
from gamete.backends.numpy.selection import select
from gamete.backends.numpy.storage import genes_of, pack
from gamete.backends.state import CROSS, MUTATE, NEW, SELECT, VOID, Brood, Plan, State


def sample(layout: Layout, keys: np.ndarray) -> np.ndarray:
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


def breed(plan: Plan, state: State, brood: Brood, active: np.ndarray, stages: int) -> None:
    size, pairs, layout = plan.population, plan.pairs, plan.layout
    keys, fresh = subkeys(state.keys[active], state.generation[active]), state.fresh[active]
    rows = brood.genomes.reshape(-1, plan.width, layout.words)
    if stages & SELECT and fresh.any():
        sampled = sample(layout, row_keys(keys[fresh], size).ravel())
        rows[np.flatnonzero(fresh), :size] = sampled.reshape(-1, size, layout.words)
    slots, runs, keys = np.flatnonzero(~fresh), active[~fresh], keys[~fresh]
    if not len(slots):
        return
    if stages & SELECT:
        _choose_mates(plan, state, brood, slots, runs, keys)
    if stages == SELECT:
        return
    children = state.genomes[runs[:, None], brood.mates[slots]]
    if not stages & CROSS:
        children[:, : plan.offspring] = rows[slots, : plan.offspring]
    child_keys, genes = row_keys(keys, pairs), genes_of(layout, children)
    for number, (crossover, mutation) in enumerate(plan.recipes):
        follows = (
            brood.recipes[slots] == number
            if len(plan.recipes) > 1
            else np.ones((len(slots), pairs))
        )
        slot, pair = np.nonzero(follows)
        left, right, mates = genes[slot, pair], genes[slot, pairs + pair], brood.mates[slots]
        if stages & CROSS:
            members = genes_of(layout, state.genomes[:, :size])
            kin = numbers.Kin(members, runs[slot], mates[slot, pair], mates[slot, pairs + pair])
            cross(crossover, layout, left, right, child_keys[slot, pair], plan.siblings, kin)
        for distance, some in [(0, left), (pairs, right)][: 1 + plan.siblings]:
            if stages & MUTATE:
                mutate(mutation, layout, some, child_keys[slot, pair], distance)
            genes[slot, distance + pair] = some
    if stages & MUTATE:
        flip_among(plan.recipes[0].mutation, layout, children[:, : plan.offspring], keys)
        _carry_members(plan, state, brood, slots, runs)
    rows[slots, : plan.offspring] = children[:, : plan.offspring]


def _choose_mates(
    plan: Plan, state: State, brood: Brood, slots: np.ndarray, runs: np.ndarray, keys: np.ndarray
) -> None:
    pairs, maximize = plan.pairs, plan.maximize and not plan.ranked
    count = 2 * pairs if plan.siblings or plan.selection.kind == "tournament" else pairs
    costs = state.costs[runs, : plan.population]
    brood.mates[slots, -count:] = select(plan.selection, costs, maximize, keys, count)
    if not plan.siblings:
        brood.mates[slots, :pairs] = np.arange(pairs)
    if len(plan.recipes) > 1:
        passed = state.shares[runs, : len(plan.recipes) - 1].cumsum(axis=1)
        fractions = unit(draw(row_keys(keys, pairs), Purpose.RECIPE))
        brood.recipes[slots] = (fractions[..., None] >= passed[:, None]).sum(axis=2)


def _carry_members(
    plan: Plan, state: State, brood: Brood, slots: np.ndarray, runs: np.ndarray
) -> None:
    """The rows after the offspring are the elites, or all members to be rescored."""
    if plan.elites > 1:
        members = state.costs[runs, : plan.population].argsort(kind="stable")[:, : plan.elites]
    else:
        members = (
            state.leader[runs, None] if plan.elites else np.arange(plan.width - plan.offspring)
        )
    rows = slots[:, None] * plan.width + np.arange(plan.offspring, plan.width)
    brood.genomes[rows] = state.genomes[runs[:, None], members]
    if plan.screened:
        brood.origins[rows] = members


def screen(plan: Plan, state: State, brood: Brood, active: np.ndarray) -> int:
    slots, offspring, fresh = len(active), plan.offspring, state.fresh[active]
    if not plan.screened:
        return slots * plan.width
    children = brood.genomes.reshape(-1, plan.width, plan.layout.words)[:slots, :offspring]
    origins = brood.origins.reshape(-1, plan.width)[:slots]
    origins[:, :offspring] = NEW
    if plan.distinct:
        members = state.genomes[active, : plan.population]
        origins[:, :offspring][_repeats(members, children, fresh)] = VOID
    elif not plan.noisy:
        mates = np.where(fresh[:, None], 0, brood.mates[:slots])
        for parents in (mates[:, :offspring], np.roll(mates, plan.pairs, axis=1)[:, :offspring]):
            copies = (children == state.genomes[active[:, None], parents]).all(axis=2) & ~fresh[
                :, None
            ]
            np.maximum(
                origins[:, :offspring], np.where(copies, parents, NEW), out=origins[:, :offspring]
            )
    if plan.noisy:
        origins[:, offspring:] = NEW
    origins[fresh, offspring:] = NEW if plan.survival == "generational" else VOID
    pending = np.flatnonzero(origins == NEW)
    brood.pending[: len(pending)] = pending
    brood.counts[:slots] = (origins == NEW).sum(axis=1)
    return len(pending)


def _repeats(members: np.ndarray, children: np.ndarray, fresh: np.ndarray) -> np.ndarray:
    """Marks the children equal to a member or an earlier child. Fresh runs have no members."""
    runs, size, words = members.shape
    labelled = np.empty((runs, 2 * size, words + 1), np.uint64)
    labelled[:, :size, 1:], labelled[:, size:, 1:] = members, children
    labelled[..., 0] = 2 * np.arange(runs)[:, None]
    labelled[fresh, :size, 0] += 1
    rows = labelled.view(f"V{8 * (words + 1)}").ravel()
    repeated = np.ones(len(rows), np.bool_)
    repeated[np.unique(rows, return_index=True)[1]] = False
    return repeated.reshape(runs, -1)[:, size:]
