"""Named variables of different kinds, and whole spaces as parts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gamete.backends.layout import joined
from gamete.spaces.base import Reader, Space
from gamete.spaces.conditions import Conditions
from gamete.spaces.logarithms import LogScales
from gamete.spaces.numeric import number_layout
from gamete.spaces.variables import Integer, Variable
from gamete.support.checks import shown
lazy from gamete.backends.protocol import Backend

Member = Variable | Space


def _members(given: Any, named: dict[str, Member]) -> dict[str, Member]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"Mixed takes a dict or keywords, not {shown(given)}")
    for name in named.keys() & (given or {}).keys():
        raise ValueError(f"{name} is given twice")
    members = {**(given or {}), **named}
    if not members:
        raise ValueError("Mixed is empty: a space needs at least one variable")
    for name, member in members.items():
        if not isinstance(name, str):
            raise TypeError(f"a variable's name must be a string, not {shown(name)}")
        if not isinstance(member, (Variable, Space)):
            raise TypeError(
                f"{name} must be a Real, an Integer, a Choice or a space, not {shown(member)}"
            )
    return members


class Mixed(Space):
    """Named `Real`, `Integer` and `Choice` variables and whole spaces, as keywords or in a dict.

    The fitness sees a dict of plain Python values, with an array for each whole space, and without
    the variables whose `when=` does not hold. When vectorized it sees a dict of arrays, and those
    of variables with `when=` are masked arrays.
    """

    variables: dict[str, Member]
    # The single variables come first in a stored genome, a word each. Then come the parts.
    _singles: dict[str, Variable]
    _parts: dict[str, tuple[Space, slice]]
    _logs: LogScales
    _conditions: Conditions
    _log_integers: list[int]
    _resting: np.ndarray  # What each variable's gene holds while it is inactive.

    def __init__(self, variables: Mapping[str, Member] | None = None, /, **named: Member) -> None:
        members = _members(variables, named)
        singles = {name: v for name, v in members.items() if isinstance(v, Variable)}
        low, high, kinds = np.reshape([v.gene for v in singles.values()], (-1, 3)).T.astype(float)
        logs = LogScales(np.flatnonzero([v.log for v in singles.values()]), low.copy(), high.copy())
        layouts, parts, first = (
            [number_layout(*logs.stored_bounds, kinds)] * bool(singles),
            {},
            len(singles),
        )
        spaces = ((name, space) for name, space in members.items() if isinstance(space, Space))
        # Numbers lie side by side, so that the algorithms for numbers see them as one vector.
        for name, space in sorted(spaces, key=lambda item: item[1].layout.family != "numbers"):
            layouts.append(space.layout)
            parts[name] = space, slice(first, first := first + space.layout.words)
        log_integers = [
            k for k, v in enumerate(singles.values()) if isinstance(v, Integer) and v.log
        ]
        conditions = Conditions(members, {name: k for k, name in enumerate(singles)})
        middle = logs.stored_bounds[0] / 2 + logs.stored_bounds[1] / 2
        # Not as attributes: a variable may have any name, `layout` too.
        self._derive(
            _settings=members,
            variables=members,
            layout=joined(layouts),
            has_synonyms=bool(conditions.columns or log_integers)
            or any(s.has_synonyms for s, _ in parts.values()),
            _singles=singles,
            _parts=parts,
            _logs=logs,
            _conditions=conditions,
            _log_integers=log_integers,
            _resting=np.where(kinds, np.floor(middle), middle) + 0.0,
        )

    def count_up_to(self, most: int) -> int | None:
        counts = [self._conditions.count_up_to(most) if self._singles else 1]
        counts += [space.count_up_to(most) for space, _ in self._parts.values()]
        count = math.prod(most + 1 if count is None else count for count in counts)
        return count if count <= most else None

    def _genes(self, backend: Backend, genomes: np.ndarray) -> np.ndarray:
        genes = genomes[:, : len(self._singles)].view(np.float64).copy()
        return self._logs.undo(backend, genes) if len(self._logs.genes) else genes

    def active(self, backend: Backend, genomes: np.ndarray) -> np.ndarray:
        """Marks the words of stored genomes that are not those of an inactive variable."""
        active = np.ones(genomes.shape, np.bool_)
        active[:, : len(self._singles)] = self._conditions.active(self._genes(backend, genomes))
        return active

    def standardise(self, backend: Backend, genomes: np.ndarray) -> None:
        for space, words in self._parts.values():
            space.standardise(backend, genomes[:, words])
        stored, whole = genomes[:, : len(self._singles)].view(np.float64), self._log_integers
        if self._conditions.columns:
            np.copyto(
                stored, self._resting, where=~self._conditions.active(self._genes(backend, genomes))
            )
        if whole:
            genes = self._genes(backend, genomes)
            genes[:, whole] = np.rint(genes[:, whole])
            stored[:, whole] = self._logs.take(genes)[:, whole]

    def reader(self, backend: Backend) -> Reader:
        parts = [
            (name, space.reader(backend), words) for name, (space, words) in self._parts.items()
        ]
        names, conditional = list(self._singles), self._conditions.columns

        def read(genomes: np.ndarray, chosen: np.ndarray | None) -> dict[str, Any]:
            genomes = genomes if chosen is None else genomes.take(chosen, axis=0)
            genes = self._genes(backend, genomes)
            batch = {
                name: v.read(column)
                for (name, v), column in zip(self._singles.items(), genes.T.copy())
            }
            if conditional:
                inactive = ~self._conditions.active(genes).T
                batch |= {
                    names[k]: np.ma.array(batch[names[k]], mask=inactive[k]) for k in conditional
                }
            if not parts:
                return batch
            batch |= {
                name: read_part(genomes[:, words].copy(), None) for name, read_part, words in parts
            }
            return {name: batch[name] for name in self.variables}

        return read

    def columns(self, batch: Any) -> dict[str, np.ndarray]:
        """An inactive number is NaN, and any other inactive value None."""
        columns = {}
        for name, column in batch.items():
            if name in self._parts:
                for key, own in self._parts[name][0].columns(column).items():
                    nested = isinstance(self._parts[name][0], Mixed)
                    columns[f"{name}_{key}" if nested else name + key[1:]] = own
            elif hasattr(column, "mask"):
                numeric = column.dtype.kind in "if"
                columns[name] = column.data.astype(float if numeric else object)
                columns[name][np.ma.getmaskarray(column)] = np.nan if numeric else None
            else:
                columns[name] = column
        return columns

    def names_a_gene(self, name: str) -> bool:
        return name in self._singles or any(
            name.startswith(f"{part}_")
            and space.names_a_gene(
                name[len(part) + 1 :] if isinstance(space, Mixed) else "x" + name[len(part) :]
            )
            for part, (space, _) in self._parts.items()
        )

    def split(self, batch: Any) -> Sequence[Any]:
        listed = (
            self._parts[name][0].split(column) if name in self._parts else column.tolist()
            for name, column in batch.items()
        )
        genomes = [dict(zip(batch, values)) for values in zip(*listed)]
        for name, column in batch.items():
            for row in np.flatnonzero(column.mask).tolist() if hasattr(column, "mask") else ():
                del genomes[row][name]
        return genomes

    def holds(self, backend: Backend, stored: np.ndarray) -> bool:
        first = self.layout.parts[0] if self.layout.parts else self.layout
        own, logs = stored[:, : first.words].copy(), self._logs.genes
        # Format 1 had the C library's logarithms of the bounds, whose last bit may differ.
        genes = own.view(np.float64)[:, logs]
        inside = genes.clip(first.low[logs], first.high[logs])
        own.view(np.float64)[:, logs] = np.where(np.isclose(genes, inside, 1e-15, 0), inside, genes)
        numbers = Space.for_layout(first).holds(backend, own)
        return numbers and all(
            space.holds(backend, stored[:, words].copy()) for space, words in self._parts.values()
        )

    def store(self, backend: Backend, genomes: Any, name: str) -> np.ndarray:
        listed = list(self._listed(genomes, name))
        rows = [self._encode_one(genome, f"{name}, row {row}") for row, genome in enumerate(listed)]
        genes = np.array(rows, np.float64).reshape(len(rows), len(self._singles))
        absent, stored = np.isnan(genes), np.zeros((len(rows), self.layout.words), np.uint64)
        singles = self._logs.take(np.where(absent, self._logs.low, genes))
        stored[:, : len(self._singles)] = (np.where(absent, self._resting, singles) + 0.0).view(
            np.uint64
        )
        # An operator may switch a variable on without giving it a value, but a user should not.
        for row, column in np.argwhere(
            absent & self._conditions.active(genes) & (name == "initial")
        ):
            raise ValueError(
                f"{name}, row {row}, lacks {list(self._singles)[column]!r}, which is active"
            )
        for key, (space, words) in self._parts.items():
            stored[:, words] = space.store(
                backend, [genome[key] for genome in listed], f"{name}, part {key!r},"
            )
        if self.has_synonyms:
            self.standardise(backend, stored)
        return stored

    def _listed(self, genomes: Any, name: str) -> Iterable[Any]:
        """From a list of dicts, a dict of arrays, or one dict of values."""
        if not isinstance(genomes, Mapping):
            if not isinstance(genomes, Iterable):
                raise TypeError(f"{name} must be a dict or a list of dicts, not {shown(genomes)}")
            return genomes
        lengths = self._lengths(genomes)
        if None in lengths:
            return [genomes]
        if len(lengths) > 1:
            raise ValueError(f"{name} has arrays of different lengths")
        return self.split(genomes)

    def _lengths(self, batch: Mapping[str, Any]) -> set[int | None]:
        """Of its columns, with None for a value that is no column."""
        lengths: set[int | None] = set()
        for key, column in batch.items():
            member = self.variables.get(key)
            if isinstance(member, Mixed) and isinstance(column, Mapping):
                lengths |= member._lengths(column)
            else:
                whole = isinstance(column, np.ndarray) and column.ndim == 1 + isinstance(
                    member, Space
                )
                lengths.add(len(column) if whole else None)
        return lengths

    def _encode_one(self, genome: Any, name: str) -> list[float]:
        """NaN for a variable that is left out."""
        required = (
            key
            for key, member in self.variables.items()
            if not getattr(member, "when", None) or key in self._parts
        )
        if not (
            isinstance(genome, Mapping) and set(required) <= genome.keys() <= self.variables.keys()
        ):
            raise ValueError(
                f"{name} must be a dict with the keys {list(self.variables)}, not {shown(genome)}"
            )
        return [
            variable.encode(genome[key], f"{name}, column {key!r},") if key in genome else np.nan
            for key, variable in self._singles.items()
        ]
