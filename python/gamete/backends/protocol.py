"""What a backend provides. Arrays are contiguous and of the exact type; callers see to that."""

from __future__ import annotations

from typing import Any, Protocol

from numpy import ndarray

from gamete.backends.layout import Layout
from gamete.backends.state import Brood, Plan, State


class Engine(Protocol):
    """Makes generations in a state. Only `commit`, and so `tell`, changes it."""

    def activate(self, runs: ndarray, /) -> None:
        """Chooses the runs that take part, in ascending order."""

    def record_in(self, history: ndarray, /) -> None:
        """Commits write summaries at [generation, run] or, if not tracked, add to [generation]."""

    def breed(self, stages: int, /) -> None:
        """Runs these stages; the brood holds what earlier ones left."""

    def screen(self) -> int:
        """Lists the brood's rows that need a score, and returns their number."""

    def ask(self) -> int:
        """Breeds and screens."""

    def absorb(self, scores: ndarray | None, violations: ndarray | None, /) -> None:
        """Takes the pending rows' scores. None means that the brood was scored in place."""

    def commit(self) -> int:
        """Applies survival, and returns the number of runs with a new best."""

    def tell(self, scores: ndarray | None, violations: ndarray | None, /) -> int:
        """Absorbs and commits."""

    def reassess(self) -> None:
        """Recomputes costs and leaders after the members were changed from outside."""


class Codec(Protocol):
    """A layout's kernels on unpacked rows. They give None if a row is not a genome."""

    def pack(self, rows: ndarray, /) -> ndarray | None: ...
    def unpack(self, genomes: ndarray, chosen: ndarray | None, /) -> ndarray: ...
    def cross(
        self, crossover: Any, first: ndarray, second: ndarray, key: int, /
    ) -> tuple[ndarray, ndarray] | None: ...
    def mutate(self, mutation: Any, rows: ndarray, key: int, /) -> ndarray | None: ...


class Decoder(Protocol):
    def decode(self, genomes: ndarray, /) -> ndarray: ...
    def sines(self, genomes: ndarray, scores: ndarray, /) -> None: ...


class Backend(Protocol):
    name: str
    threads: int

    def engine(self, plan: Plan, state: State, brood: Brood) -> Engine: ...
    def codec(self, layout: Layout) -> Codec: ...
    def decoder(self, lengths: ndarray, low: ndarray, high: ndarray, gray: bool) -> Decoder: ...

    def select(
        self, selection: Any, scores: ndarray, maximize: bool, count: int, key: int
    ) -> ndarray: ...

    def matches(
        self, genomes: ndarray, bits: int, targets: ndarray, target_of: ndarray, scores: ndarray
    ) -> None:
        """Counts packed genomes' bits equal to a target's; each equal group has its own."""

    def hamming(self, genomes: ndarray, target: ndarray) -> ndarray: ...

    def fronts(self, costs: ndarray, violations: ndarray) -> ndarray:
        """Each row's front under constrained domination; 0 is the non-dominated set."""

    def crowding(self, costs: ndarray, fronts: ndarray) -> ndarray: ...

    def robby(
        self,
        strategies: ndarray,
        rules: Any,
        key: int,
        first: int,
        sessions: int,
        per_session: bool,
    ) -> ndarray:
        """Counts cans, empty pick-ups and bumps in the key's sessions from `first` on."""
