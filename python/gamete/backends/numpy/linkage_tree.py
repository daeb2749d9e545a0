"""Which genes vary together in a population (Thierens, 2010)."""

from collections.abc import Iterator

import numpy as np

# Groups are compared only within blocks of this many, so that the cost stays linear past it.
_BLOCK = 2048


def _patterns(symbols: np.ndarray) -> np.ndarray:
    """Where a genome differs from the gene's commonest symbol, by Boyer and Moore's vote."""
    common, lead = np.zeros((2, symbols.shape[1]), np.int64)
    for genome in symbols:
        common = np.where(lead, common, genome)
        lead += np.where(genome == common, 1, -1)
    patterns: np.ndarray = (symbols != common).T
    return patterns


def _distances(patterns: np.ndarray) -> np.ndarray:
    """The squared correlation of every two patterns, negated so that the closest is the lowest."""
    marks, count = patterns.astype(np.float64), patterns.shape[1]
    ones = marks.sum(axis=1)
    weights = 1 / np.maximum(ones * (count - ones), 1)
    distances: np.ndarray = -((count * (marks @ marks.T) - np.outer(ones, ones)) ** 2) * np.outer(
        weights, weights
    )
    np.fill_diagonal(distances, np.inf)
    return distances


def _merges(distances: np.ndarray) -> Iterator[tuple[int, int]]:
    """Average linkage, by a chain of nearest neighbours. The second of a pair joins the first."""
    leaves, chain, left = np.ones(len(distances)), list[int](), len(distances)
    while left > 1:
        chain = chain or [int((leaves > 0).argmax())]
        row = distances[chain[-1]]
        if len(chain) < 2 or row.min() < row[chain[-2]]:
            chain.append(int(row.argmin()))
            continue
        a, b = sorted((chain.pop(), chain.pop()))
        share, kept, gone = leaves[b] / (leaves[a] + leaves[b]), distances[a], distances[b]
        # Rounding must not make the union closer to any other than both its halves were.
        distances[a] = distances[:, a] = np.maximum(
            (1 - share) * kept + share * gone, np.minimum(kept, gone)
        )
        distances[:, b], leaves[a], leaves[b], left = np.inf, leaves[a] + leaves[b], 0, left - 1
        yield a, b


def learn_linkage(symbols: np.ndarray) -> tuple[list[int], list[tuple[int, int]]]:
    """An order of the genes, and each cluster's first place and size in it; the smallest first."""
    patterns, groups = _patterns(symbols), dict[bytes, list[int]]()
    # Genes with the same pattern are one group from the start.
    for gene, pattern in enumerate(patterns):
        groups.setdefault(pattern.tobytes(), []).append(gene)
    listed, order, found = list(groups.values()), list[int](), list[tuple[int, int]]()
    for first in range(0, len(listed), _BLOCK):
        block = listed[first : first + _BLOCK]
        found += [(group[0], len(group)) for group in block]
        for a, b in _merges(_distances(patterns[[group[0] for group in block]])):
            block[a] += block[b]
            found.append((block[a][0], len(block[a])))
        order += block[0]
    places = np.argsort(order)
    clusters = [(int(places[head]), size) for head, size in found if size < len(order)]
    return order, sorted(clusters, key=lambda cluster: cluster[1])
