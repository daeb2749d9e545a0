"""Runs are independent, so a large batch goes in tiles that fit the cache, each to its end."""

from __future__ import annotations

import collections
from collections.abc import Callable
from typing import TypeVar

from gamete.engine.history import MOST_TRACKED
from gamete.engine.setup import Setup

T = TypeVar("T")

TILE_BYTES = 2**23
SWARM_TILE = 2**14
_MOST_UNTILED_BYTES = 2**30


def tiling(setup: Setup, in_step: bool, swarms: bool) -> tuple[range, bool]:
    """The first unit of each tile, and whether each run's history is kept."""
    tracked = setup.parts == 1 and setup.units * setup.members <= MOST_TRACKED
    small = setup.units * setup.bytes_per_unit(setup.stages[-1]) <= _MOST_UNTILED_BYTES
    if in_step or setup.units == 1 or (tracked and small):
        return range(0, setup.units, setup.units), tracked
    size = SWARM_TILE if swarms else max(1, TILE_BYTES // setup.bytes_per_unit(setup.stages[0]))
    return range(0, setup.units, size), False


def in_order(
    work: Callable[[int], T],
    items: range,
    threads: int,
    take: Callable[[T], None],
    abandon: Callable[[], None],
) -> None:
    """Takes each item's result in turn; after an error, abandons those still in progress.

    Not an iterator, which would end in silence if a fitness raised StopIteration.
    """
    if threads == 1:
        for item in items:
            take(work(item))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as executor:
        try:
            begun: collections.deque[Future[T]] = collections.deque()
            for item in items:
                begun.append(executor.submit(work, item))
                if len(begun) > threads:
                    take(begun.popleft().result())
            while begun:
                take(begun.popleft().result())
        finally:
            abandon()
