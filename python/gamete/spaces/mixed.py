"""Named variables of different kinds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from gamete.backends.layout import CHOICE, INTEGER, REAL
from gamete.spaces.base import Reader, Space
from gamete.spaces.numeric import LARGEST_INTEGER, LARGEST_REAL, number_layout
from gamete.support.checks import flag, real, shown, whole
from gamete.support.values import Value

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend


class Variable(Value):
    # The gene's bounds and kind.
    gene: tuple[float, float, int]

    def read(self, genes: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def encode(self, value: Any, name: str) -> float:
        raise NotImplementedError


class Real(Variable):
    """A float from `low` to `high`; with `log`, searched evenly over its orders of magnitude."""

    low: float
    high: float
    log: bool

    def __init__(self, low: float, high: float, log: bool = False) -> None:
        low = real("low", low, -LARGEST_REAL, LARGEST_REAL)
        high = real("high", high, low, LARGEST_REAL)
        if flag("log", log) and low <= 0:
            raise ValueError(f"low must be above 0 where log=True, not {low}")
        self._set(low=low, high=high, log=bool(log))
        self._derive(gene=(self.encode(low, "low"), self.encode(high, "high"), REAL))

    def read(self, genes: np.ndarray) -> np.ndarray:
        """`Mixed` has undone the logarithm already, for all such variables at once."""
        return genes

    def encode(self, value: Any, name: str) -> float:
        number = real(name, value, self.low, self.high)
        return math.log(number) if self.log else number


class Integer(Variable):
    """An int from `low` to `high`, both included."""

    low: int
    high: int

    def __init__(self, low: int, high: int) -> None:
        low = whole("low", low, -LARGEST_INTEGER, LARGEST_INTEGER)
        self._set(low=low, high=whole("high", high, low, LARGEST_INTEGER))
        self._derive(gene=(self.low, self.high, INTEGER))

    def read(self, genes: np.ndarray) -> np.ndarray:
        return genes.astype(np.int64)

    def encode(self, value: Any, name: str) -> float:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return whole(name, value, self.low, self.high)


class Choice(Variable):
    """One of some Python values, with no order among them."""

    options: tuple[Any, ...]
    _table: np.ndarray

    def __init__(self, options: Iterable[Any]) -> None:
        # A set's order differs between processes, and a seed must fix the run.
        if isinstance(options, (str, bytes, Set)) or not isinstance(options, Iterable):
            raise TypeError(f"options must be a list of values, not {shown(options)}")
        values = tuple(
            option.item() if isinstance(option, np.generic) else option for option in options
        )
        if not values:
            raise ValueError("options is empty: a Choice needs at least one value")
        self._set(options=values)
        uniform = set(map(type, values)) in ({bool}, {int}, {float}, {str})
        table = np.array(values) if uniform else None
        if table is None or repr(table.tolist()) != repr(list(values)):
            table = np.fromiter(values, object)
        self._derive(gene=(0, len(values) - 1, CHOICE), _table=table)

    def read(self, genes: np.ndarray) -> np.ndarray:
        return self._table.take(genes.astype(np.intp))

    def encode(self, value: Any, name: str) -> float:
        value = value.item() if isinstance(value, np.generic) else value
        equal = [
            i
            for i, option in enumerate(self.options)
            if option is value or (option == value) is True
        ]
        if not equal:
            raise ValueError(f"{name} must be one of {shown(self.options)}, not {shown(value)}")
        # True == 1 == 1.0, so an option of the same type comes first.
        return min(equal, key=lambda i: type(self.options[i]) is not type(value))


class Mixed(Space):
    """Named `Real`, `Integer` and `Choice` variables.

    The fitness sees a dict of plain Python values or, when vectorized, of arrays.
    """

    variables: dict[str, Variable]

    def __init__(self, /, **variables: Variable) -> None:
        if not variables:
            raise ValueError("Mixed is empty: a space needs at least one variable")
        for name, variable in variables.items():
            if not isinstance(variable, Variable):
                raise TypeError(
                    f"{name} must be a Real, an Integer or a Choice, not {shown(variable)}"
                )
        low, high, kinds = np.array(
            [variable.gene for variable in variables.values()], float
        ).T.copy()
        # Not as attributes: a variable may have any name, `layout` too.
        self._derive(
            _settings=variables, variables=variables, layout=number_layout(low, high, kinds)
        )

    def reader(self, backend: Backend) -> Reader:
        unpack, variables = super().reader(backend), self.variables
        logs = {k: v for k, v in enumerate(variables.values()) if isinstance(v, Real) and v.log}
        bounds = np.reshape([(v.low, v.high, *v.gene[:2]) for v in logs.values()], (-1, 4))
        (low, high, first, last), rows = bounds.T[..., None], np.array(list(logs))

        def read(genomes: np.ndarray, chosen: np.ndarray | None) -> dict[str, np.ndarray]:
            columns = unpack(genomes, chosen).T.copy()
            if logs:
                genes = columns[rows]
                inside = np.minimum(np.maximum(np.exp(genes), low), high)
                columns[rows] = np.where(genes == first, low, np.where(genes == last, high, inside))
            return {name: v.read(genes) for (name, v), genes in zip(variables.items(), columns)}

        return read

    def columns(self, batch: Any) -> dict[str, np.ndarray]:
        return dict(batch)

    def names_a_gene(self, name: str) -> bool:
        return name in self.variables

    def split(self, batch: Any) -> Sequence[Any]:
        return [
            dict(zip(batch, values))
            for values in zip(*(column.tolist() for column in batch.values()))
        ]

    def encode(self, genomes: Any, name: str) -> np.ndarray:
        rows = [
            self._encode_one(genome, f"{name}, row {row}")
            for row, genome in enumerate(self._listed(genomes, name))
        ]
        return np.array(rows, np.float64).reshape(-1, len(self.variables))

    def _listed(self, genomes: Any, name: str) -> Iterable[Any]:
        """From a list of dicts, a dict of arrays, or one dict of values."""
        if not isinstance(genomes, Mapping):
            if not isinstance(genomes, Iterable):
                raise TypeError(f"{name} must be a dict or a list of dicts, not {shown(genomes)}")
            return genomes
        if not all(
            isinstance(column, np.ndarray) and column.ndim == 1 for column in genomes.values()
        ):
            return [genomes]
        if len(set(map(len, genomes.values()))) > 1:
            raise ValueError(f"{name} has arrays of different lengths")
        return self.split(genomes)

    def _encode_one(self, genome: Any, name: str) -> list[float]:
        if not isinstance(genome, Mapping) or genome.keys() != self.variables.keys():
            raise ValueError(
                f"{name} must be a dict with the keys {list(self.variables)}, not {shown(genome)}"
            )
        return [
            variable.encode(genome[key], f"{name}, column {key!r},")
            for key, variable in self.variables.items()
        ]
