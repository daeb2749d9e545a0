"""Variables that exist only while others have certain values."""

import graphlib
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gamete.spaces.variables import Choice, Variable


def _allowed_genes(name: str, other: str, parent: Any, wanted: Any) -> np.ndarray:
    if not isinstance(parent, Variable):
        kind = "which the space does not have" if parent is None else "which is a whole space"
        raise ValueError(f"{name} has a condition on {other!r}, {kind}")
    if parent.size is None:
        raise ValueError(f"{name} has a condition on {other!r}, which is a range of reals")
    several = isinstance(wanted, (list, tuple, set, frozenset, range, np.ndarray))
    if (
        several
        and isinstance(parent, Choice)
        and any((o == wanted) is True for o in parent.options)
    ):
        several = False
    if several and not len(wanted):
        raise ValueError(f"{name} has a condition on {other!r} that no value meets")
    source = f"in the condition of {name}, {other!r}"
    return np.array([parent.encode(value, source) for value in (wanted if several else [wanted])])


class Conditions:
    """`members` has all of a space's variables and parts, and `columns` the variables' columns."""

    def __init__(self, members: Mapping[str, Any], columns: Mapping[str, int]) -> None:
        needs = {name: members[name].when or {} for name in columns}
        allowed = {
            name: {
                other: _allowed_genes(name, other, members.get(other), wanted)
                for other, wanted in when.items()
            }
            for name, when in needs.items()
        }
        try:
            order = list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError as error:
            raise ValueError(f"the conditions form a cycle: {', '.join(error.args[1])}") from None
        self._variables: dict[str, Variable] = {name: members[name] for name in columns}
        self._columns = columns
        # By column, each after those that it depends on: the other columns and their values.
        self._rules = {
            columns[name]: [(columns[other], genes) for other, genes in allowed[name].items()]
            for name in order
            if allowed[name]
        }
        self.columns = list(self._rules)

    def active(self, genes: np.ndarray) -> np.ndarray:
        """Marks the variables that exist, in rows of genes whose logarithms are undone."""
        active = np.ones(genes.shape, np.bool_)
        for column, rule in self._rules.items():
            for other, allowed in rule:
                active[:, column] &= active[:, other] & (
                    np.rint(genes[:, other, None]) == allowed
                ).any(axis=1)
        return active

    def count_up_to(self, most: int) -> int | None:
        """The number of different settings, or None if there are more than `most`."""
        variables = list(self._variables.values())
        parents = sorted({other for rule in self._rules.values() for other, _ in rule})
        if math.prod(variables[k].size or 0 for k in parents) > most:
            return None
        values = [
            np.arange(variables[k].size or 0) + np.rint(variables[k].gene[0]) for k in parents
        ]
        grid = np.zeros((math.prod(map(len, values)), len(variables)), np.float64)
        grid[:, parents] = np.reshape(list(itertools.product(*values)), (len(grid), len(parents)))
        active = self.active(grid)
        # Each setting of the parents counts once, whatever its inactive ones are.
        distinct = np.unique(np.where(active, grid, np.inf), axis=0, return_index=True)[1]
        sizes = np.array([variable.size or np.inf for variable in variables], np.float64)
        sizes[parents] = 1
        with np.errstate(over="ignore"):
            count = np.where(active[distinct], sizes, 1).prod(axis=1).sum()
        return int(count) if count <= most else None
