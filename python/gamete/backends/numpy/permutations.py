"""Operators on orders. A crossover makes one child, of `own`, with help from `mate`."""

from typing import Any

import numpy as np

from gamete.backends.numpy.random import Purpose, below, couple, draw

_LONGEST_CHAIN = 4


def _segment(words: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Columns of first and last places, of at least two genes."""
    first, second = couple(words, length)
    return np.minimum(first, second)[:, None], np.maximum(first, second)[:, None]


def _places(orders: np.ndarray) -> np.ndarray:
    places = np.empty(orders.shape, np.int32)
    np.put_along_axis(places, orders, np.arange(orders.shape[1], dtype=np.int32), axis=1)
    return places


def _inverted(orders: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    columns = np.arange(orders.shape[1])
    inside = (columns >= first) & (columns <= last)
    return np.take_along_axis(orders, np.where(inside, first + last - columns, columns), axis=1)


def _order(own: np.ndarray, mate: np.ndarray, keys: np.ndarray, side: int) -> np.ndarray:
    """Davis (1985): keep a segment, and fill in from its end in the mate's order from there."""
    length = own.shape[1]
    first, last = _segment(draw(keys, Purpose.CROSS), length)
    turned = np.arange(length) + (last + 1)
    turned -= length * (turned >= length)
    offered = np.take_along_axis(mate, turned, axis=1)
    places = np.take_along_axis(_places(own), offered, axis=1)
    flat = turned + np.arange(0, own.size, length)[:, None]
    child = own.copy()
    child.put(flat[(turned < first) | (turned > last)], offered[(places < first) | (places > last)])
    return child


def _partially_mapped(own: np.ndarray, mate: np.ndarray, keys: np.ndarray, side: int) -> np.ndarray:
    """Goldberg and Lingle (1985): take the mate's segment, and map what it displaces."""
    first, last = _segment(draw(keys, Purpose.CROSS), own.shape[1])
    columns = np.arange(own.shape[1])
    inside = (columns >= first) & (columns <= last)
    child, in_mate = np.where(inside, mate, own), _places(mate)
    rows, places = np.nonzero(~inside)
    items = own[rows, places]
    while len(rows):
        found = in_mate[rows, items]
        clashes = inside[rows, found]
        rows, places = rows[clashes], places[clashes]
        items = child[rows, places] = own[rows, found[clashes]]
    return child


def _edge_recombination(
    own: np.ndarray, mate: np.ndarray, keys: np.ndarray, side: int
) -> np.ndarray:
    """Whitley, Starkweather and Fuquay (1989): go to the neighbour with the fewest left."""
    count, length = own.shape
    visited, nobody = 2**20, length
    rows, slots = np.arange(count), np.arange(4)
    neighbours = np.empty((count, length, 4), np.int32)
    for slot, (cycle, shift) in enumerate([(own, 1), (own, -1), (mate, 1), (mate, -1)]):
        neighbours[rows[:, None], cycle, slot] = np.roll(cycle, shift, axis=1)
    theirs = neighbours[..., 2:]
    theirs[(theirs == neighbours[..., :1]) | (theirs == neighbours[..., 1:2])] = nobody
    degrees = np.full((count, length + 1), 2**40)
    degrees[:, :length] = (neighbours != nobody).sum(axis=2)
    unvisited = np.tile(np.arange(length), (count, 1))
    places, child = unvisited.copy(), own.copy()
    for step in range(1, length):
        current, last = child[:, step - 1], unvisited[:, length - step].copy()
        unvisited[rows, places[rows, current]] = last
        places[rows, last] = places[rows, current]
        degrees[rows, current] = 2 * visited
        near = neighbours[rows, current]
        degrees[rows[:, None], near] -= 1
        words = draw(keys, Purpose.CROSS, side * length + step)
        luck = words.view(np.uint8).reshape(count, 8)[:, 4:].astype(np.int64)
        best = (degrees[rows[:, None], near] << 10 | luck << 2 | slots).min(axis=1)
        anywhere = unvisited[rows, below(words, length - step)]
        child[:, step] = np.where(best >> 10 < visited, near[rows, best & 3], anywhere)
    return child


def _inver_over(own: np.ndarray, mate: np.ndarray, keys: np.ndarray, side: int) -> np.ndarray:
    """After Tao and Michalewicz (1998): inversions that each bring in an edge of the mate."""
    count, length = own.shape
    words, rows = draw(keys, Purpose.CROSS, side), np.arange(count)
    cycle = np.where((words >> 32 & 1 == 1)[:, None], mate[:, ::-1], mate)
    following = np.empty_like(cycle)
    np.put_along_axis(following, cycle, np.roll(cycle, -1, axis=1), axis=1)
    # Start at the first edge, along the mate from a random item, that the child lacks.
    start = _places(cycle)[rows, below(words, length)][:, None]
    walk = np.take_along_axis(cycle, (np.arange(length + 1) + start) % length, axis=1)
    gaps = np.abs(np.diff(np.take_along_axis(_places(own), walk, axis=1)))
    items = walk[rows, ((gaps != 1) & (gaps != length - 1)).argmax(axis=1)]
    links, child = 1 + below(words >> 33 << 1, _LONGEST_CHAIN), own.copy()
    # Each cut is on the item's far side from the edge just made, which therefore stays.
    cuts_after = np.ones(count, np.bool_)
    for link in range(_LONGEST_CHAIN):
        nexts = following[rows, items]
        here, there = ((child[rows] == item[:, None]).argmax(axis=1) for item in (items, nexts))
        gap = np.abs(here - there)
        going = (links[rows] > link) & (gap != 1) & (gap != length - 1)
        first = (np.minimum(here, there) + cuts_after)[going, None]
        rows, items, cuts_after = rows[going], nexts[going], (here < there)[going]
        child[rows] = _inverted(child[rows], first, first + gap[going, None] - 1)
    return child


CROSSOVERS = {
    "order": _order,
    "partially_mapped": _partially_mapped,
    "edge_recombination": _edge_recombination,
    "inver_over": _inver_over,
}


def rearranged(
    mutation: Any, orders: np.ndarray, keys: np.ndarray, first_draw: np.ndarray
) -> np.ndarray:
    """The mutated orders; `orders` itself may change."""
    count, length = orders.shape
    words = draw(keys, Purpose.MUTATE, 1)
    first, last = _segment(words, length)
    if mutation.kind == "swap":
        rows = np.arange(count)[:, None]
        orders[rows, first], orders[rows, last] = orders[rows, last], orders[rows, first]
        return orders
    if mutation.kind == "inversion":
        return _inverted(orders, first, last)
    columns, span = np.arange(length), last - first + 1
    offsets = columns - first
    inside = (offsets >= 0) & (offsets < span)
    if mutation.kind == "insertion":
        block = 1 + below(first_draw[:, None], np.minimum(mutation.longest, span - 1))
        turn = np.where(below(words, length)[:, None] == first, block, span - block)
        sources = columns + turn
        sources = np.where(inside, sources - span * (sources > last), columns)
    else:
        luck = draw(keys[:, None], Purpose.SHUFFLE, offsets)
        shuffled = np.where(inside, luck, 2**64 - 1).argsort()
        sources = np.tile(columns, (count, 1))
        sources[inside] = shuffled[columns < span]
    return np.take_along_axis(orders, sources, axis=1)
