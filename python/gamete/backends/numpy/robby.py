"""Robby's sessions, for all strategies and worlds at once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gamete.backends.numpy.random import Purpose, below, draw, draws, row_keys

EMPTY, CAN, WALL = range(3)
RANDOM_MOVE, PICK_UP = 4, 5
_CELLS_AT_ONCE = 2**21


class Worlds(NamedTuple):
    grids: np.ndarray  # (sessions, rows + 2, columns + 2), inside walls
    starts: np.ndarray  # (sessions,): flat indices into a grid
    directions: np.ndarray  # (steps, sessions): where a random move would go


class Step(NamedTuple):
    """After an action, with an entry per strategy and session."""

    grids: np.ndarray
    cells: np.ndarray
    actions: np.ndarray
    events: tuple[np.ndarray, np.ndarray, np.ndarray]  # can taken, empty pick-up, wall hit


def worlds_of(rules: Any, key: int, first: int, sessions: int) -> Worlds:
    """Each 64 sessions have a key, and a session is one bit of its draws."""
    keys = row_keys(np.array(key, np.uint64), (sessions + 63) // 64, first // 64)

    def by_session(words: np.ndarray) -> np.ndarray:
        bits = np.ascontiguousarray(words.T).view(np.uint8)
        return np.unpackbits(bits, axis=1, count=sessions, bitorder="little")

    # From the probability's lowest set bit up, each fair bit halves the odds or their complement.
    cells, threshold = np.arange(rules.rows * rules.columns), rules.can_threshold
    cans = np.full((len(keys), len(cells)), (threshold >> 32) * (2**64 - 1), np.uint64)
    for bit in range(32):
        if threshold % 2 ** (bit + 1):
            fair = draw(keys[:, None], Purpose.CANS, 32 * cells + bit)
            cans = cans | fair if threshold >> bit & 1 else cans & fair
    grids = np.full((sessions, rules.rows + 2, rules.columns + 2), WALL, np.uint8)
    grids[:, 1:-1, 1:-1] = by_session(cans).T.reshape(sessions, rules.rows, rules.columns)

    if rules.start < 0:
        words = draws(keys, Purpose.START, 64).ravel()[:sessions]
        row, column = below(words, rules.rows), below(words >> 32, rules.columns)
    else:
        row, column = np.divmod(np.full(sessions, rules.start), rules.columns)
    moves = by_session(draws(keys, Purpose.MOVES, 2 * rules.steps))
    return Worlds(
        grids, (row + 1) * (rules.columns + 2) + column + 1, moves[0::2] + 2 * moves[1::2]
    )


def steps_of(strategies: np.ndarray, worlds: Worlds) -> Iterator[Step]:
    count, (sessions, height, width) = len(strategies), worlds.grids.shape
    grids = np.tile(worlds.grids.ravel(), count)
    cells = np.arange(0, grids.size, height * width).reshape(count, sessions) + worlds.starts
    tables = np.arange(0, strategies.size, strategies.shape[1])[:, None]
    offsets = np.array([-width, width, -1, 1, 0, 0, 0])
    for directions in worlds.directions:
        here = grids.take(cells)
        situations = 81 * grids.take(cells - width) + 27 * grids.take(cells + width)
        situations += 9 * grids.take(cells - 1) + 3 * grids.take(cells + 1) + here
        chosen = strategies.take(tables + situations)
        actions = np.where(chosen == RANDOM_MOVE, directions, chosen)
        picks = actions == PICK_UP
        taken = picks & (here == CAN)
        grids[cells[taken]] = EMPTY
        ahead = cells + offsets.take(actions)
        bumped = grids.take(ahead) == WALL
        cells = np.where(bumped, cells, ahead)
        yield Step(grids, cells, chosen, (taken, picks ^ taken, bumped))


def play(
    strategies: np.ndarray, rules: Any, key: int, first: int, sessions: int, per_session: bool
) -> np.ndarray:
    events = np.zeros((len(strategies), sessions if per_session else 1, 3), np.int64)
    lanes = _CELLS_AT_ONCE // max((rules.rows + 2) * (rules.columns + 2), rules.steps // 2)
    block = max(64, lanes // 64 * 64)
    for done in range(0, sessions, block):
        played = min(block, sessions - done)
        worlds, together = worlds_of(rules, key, first + done, played), max(1, lanes // played)
        for begin in range(0, len(strategies), together):
            some = strategies[begin : begin + together]
            counts = np.zeros((3, len(some), played), np.int32)
            for step in steps_of(some, worlds):
                for count, event in zip(counts, step.events):
                    count += event
            if per_session:
                events[begin : begin + together, done : done + played] = counts.transpose(1, 2, 0)
            else:
                events[begin : begin + together, 0] += counts.sum(axis=2).T
    return events if per_session else events[:, 0]
