"""What a backend provides. Arrays are contiguous and of the exact type; callers see to that."""

from typing import Any, Protocol

from numpy import ndarray

from gamete.backends.ga_arrays import Offspring, Plan, State
from gamete.backends.layout import Layout


class GAEngine(Protocol):
    """Makes the genetic algorithm's generations. Only `commit` and `tell` change the state."""

    def activate(self, runs: ndarray, /) -> None:
        """Chooses the runs that take part, in ascending order."""

    def breed(self, steps: int, attempt: int, /) -> None:
        """Runs these steps, on what earlier ones left in the offspring. Each `attempt` gives other
        children of the same population."""

    def list_pending(self) -> int:
        """Lists the offspring's rows that need a score, and returns their number."""

    def ask(self) -> int:
        """Breeds, and lists the pending rows."""

    def absorb(self, scores: ndarray, violations: ndarray | None, /) -> None:
        """Takes the pending rows' scores. Once violations are given, they must always be."""

    def commit(self) -> None:
        """Applies survival and adaptation."""

    def tell(self, scores: ndarray, violations: ndarray | None, /) -> None:
        """Absorbs and commits."""

    def reassess(self, constrained: bool, /) -> None:
        """Recomputes costs and leaders after the individuals were changed from outside."""


class Recorder(Protocol):
    """Writes the arrays of a `gamete.record.Record`."""

    def add(
        self,
        genomes: ndarray,
        rows: ndarray,
        runs: ndarray,
        parts: ndarray | int,
        scores: ndarray,
        violations: ndarray | None,
        sources: ndarray | None,
        /,
    ) -> bool:
        """Counts a scored batch and keeps each run's best. True if a new best meets the target."""

    def keep_history(self, history: ndarray, best_ever: bool, /) -> None:
        """Summaries go to [generation, run] or, with two axes, are added to [generation]."""

    def close(
        self, runs: ndarray, genomes: ndarray, scores: ndarray, violations: ndarray | None, /
    ) -> None:
        """Ends a generation of these runs, with a summary of each one's population."""


class Cmaes(Protocol):
    """CMA-ES on the arrays of `gamete.algorithms.cmaes`."""

    def ask(self, runs: ndarray, attempt: int, /) -> None:
        """Fills these runs' samples. Each `attempt` gives others."""

    def tell(
        self, runs: ndarray, scores: ndarray, violations: ndarray | None, merits: ndarray | None, /
    ) -> bool:
        """Learns from the samples as they are now, ranked by `merits` if given. True if it has
        marked a run as spent."""


class Descents(Protocol):
    """The local search on the arrays of `gamete.algorithms.local`."""

    def ask(self, runs: ndarray, /) -> int:
        """Fills the batch's genomes, rows and runs, and returns their number."""

    def tell(
        self,
        runs: ndarray,
        scores: ndarray,
        violations: ndarray | None,
        constraints: ndarray | None,
        /,
    ) -> bool:
        """True if a run's descent has ended."""


class Annealer(Protocol):
    """Simulated annealing on the arrays of `gamete.algorithms.annealing`."""

    def ask(self, runs: ndarray, /) -> None: ...
    def tell(
        self,
        runs: ndarray,
        scores: ndarray,
        violations: ndarray | None,
        constraints: ndarray | None,
        /,
    ) -> bool:
        """True if the size of a run's next batch is another."""


class Pyramids(Protocol):
    """The population pyramid on the arrays of `gamete.algorithms.linkage`."""

    def climb(self, runs: ndarray, scores: ndarray | None, violations: ndarray | None, /) -> bool:
        """Judges the candidates, if there are scores, and makes the next. True if a pyramid is near
        to needing more levels or places."""


class PixelGA(Protocol):
    """Whole generations of a genetic algorithm for each pixel, their scores included."""

    def step(self, totals: ndarray, /) -> int:
        """Makes a generation, writes the sum of the summaries, and returns the pixels left.
        The sum counts those that have stopped only if the kernel was given no record."""

    def paint(self, colours: ndarray, /) -> int:
        """Writes each pixel's best genome as three bytes, and returns the sum of their scores."""

    def update_record(self) -> None:
        """Writes the record of the pixels that are left; the others' is written as they stop."""


class Codec(Protocol):
    """A layout's kernels on unpacked rows. They give None if a row is not a genome."""

    def pack(self, rows: ndarray, /) -> ndarray | None: ...
    def unpack(self, genomes: ndarray, chosen: ndarray | None, /) -> ndarray: ...
    def cross(
        self, crossover: Any, first: ndarray, second: ndarray, key: int, /
    ) -> tuple[ndarray, ndarray] | None: ...
    def mutate(self, mutation: Any, rows: ndarray, key: int, /) -> ndarray | None: ...


class Decoder(Protocol):
    def decode(self, genomes: ndarray, rows: ndarray, /) -> ndarray: ...
    def sines(self, genomes: ndarray, rows: ndarray, /) -> ndarray: ...


class Backend(Protocol):
    name: str
    threads: int

    def ga_engine(self, plan: Plan, state: State, offspring: Offspring) -> GAEngine: ...
    def recorder(self, record: dict[str, ndarray], layout: Layout, target: float) -> Recorder: ...
    def cmaes(
        self, layout: Layout, state: dict[str, ndarray], samples: dict[str, ndarray]
    ) -> Cmaes: ...
    def descents(
        self, layout: Layout, state: dict[str, ndarray], batch: dict[str, ndarray], width: int
    ) -> Descents: ...
    def annealer(
        self,
        layout: Layout,
        mutations: list[Any],
        state: dict[str, ndarray],
        batch: dict[str, ndarray],
        constraints: int,
    ) -> Annealer: ...
    def pyramids(self, layout: Layout, state: dict[str, ndarray]) -> Pyramids: ...
    def pass_turns(
        self,
        state: dict[str, ndarray],
        runs: ndarray,
        opening: ndarray,
        eligible: ndarray,
        shares: ndarray,
        shortest: ndarray,
    ) -> None:
        """Charges the turn of a portfolio that has ended in these runs, and begins the next.
        `opening` says where its part still needs its head start. The others are by part, and
        `shares` has a second row for runs with constraints."""

    def promise(self, candidates: ndarray, points: ndarray, merits: ndarray) -> ndarray:
        """For each candidate, a mean of the points' merits, weighted by nearness, or -1 if it is
        one of them. Coordinates are in kernel widths, with NaN for an inactive gene."""

    def exp(self, values: ndarray) -> ndarray:
        """Of a vector, with the same bits on every processor."""

    def pixel_ga(
        self,
        plan: Plan,
        state: dict[str, ndarray],
        record: Any,
        targets: ndarray,
        key: int,
        first_pixel: int,
        close_enough: int,
    ) -> PixelGA: ...
    def codec(self, layout: Layout) -> Codec: ...
    def decoder(self, lengths: ndarray, low: ndarray, high: ndarray, gray: bool) -> Decoder: ...

    def select(
        self, selection: Any, scores: ndarray, maximize: bool, count: int, key: int
    ) -> ndarray: ...

    def matches(
        self, genomes: ndarray, rows: ndarray, runs: ndarray, bits: int, targets: ndarray
    ) -> ndarray:
        """Minus the number of each row's bits that equal its run's target, or the only target."""

    def hamming(self, genomes: ndarray, target: ndarray) -> ndarray: ...

    def fronts(self, costs: ndarray, violations: ndarray) -> ndarray:
        """Each row's front under constrained domination; 0 is the non-dominated set."""

    def crowding(self, costs: ndarray, fronts: ndarray) -> ndarray: ...

    def first_front(self, costs: ndarray) -> ndarray:
        """For each row, the first that equals it, or -1 if it is dominated."""

    def pick_by_gaps(self, points: ndarray, given: ndarray, count: int) -> ndarray:
        """The `given` rows, and then again and again the one that those before come least near to
        dominating, until there are `count`. Points are scaled costs, none below 0."""

    def pick_by_volume(self, points: ndarray, rays: ndarray, given: int, count: int) -> ndarray:
        """The first `given` rows, and then again and again the one that adds the most hypervolume.
        Points are distances from the reference. Each column of `rays`, of which there are a
        multiple of eight, has the reciprocals of a direction."""

    def nearest_rays(self, points: ndarray, rays: ndarray) -> ndarray:
        """For each point, the nearest of the unit columns of `rays`: a multiple of eight."""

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
