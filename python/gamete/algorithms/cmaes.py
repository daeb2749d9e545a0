"""CMA-ES: a normal distribution that learns the shape of the landscape, with restarts."""

import functools
import math

import numpy as np

from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.lagrangian import Lagrangian
from gamete.algorithms.scales import first_scales, random_points
from gamete.backends import portable
from gamete.backends.layout import CHOICE, REAL
from gamete.batches import Batch, Columns, Population, Scores, places_in_runs
from gamete.support.checks import one_of, real, whole
from gamete.support.machine import memory_allows, require_memory
from gamete.support.values import Value

# Above this many genes, only their scales are learnt, in time and memory linear in their number.
MOST_CORRELATED = 100
_MOST_DOUBLINGS = 9
# The rows of a run's `vectors`, and the entries of its `progress`.
_MEAN, _SCALES, _LEAST_SCALES = 0, 1, 5
_BEST_MEDIAN, _BEST_EVER = 4, 7
_NO_RUNS = np.zeros(0, np.int64)
_NEW_PROGRESS = (0, 0, 1, np.inf, np.inf, 0, 0)


class CMAES(Value, Algorithm):
    """The covariance matrix adaptation evolution strategy, for `Reals`, `Integers` and a `Mixed` of
    numbers. Each restart doubles the population (Auger and Hansen, 2005).
    Under `noisy=True` the population doubles in place whenever progress stops.

    Parameters
    ----------
    population
        The first population's size; 4 + 3 ln(genes) unless given.
    step
        The first step, as a part of each gene's range; a quarter unless given.
    covariance
        `"full"` learns how genes go together. `"diagonal"` learns only their scales, and is the
        default above 100 genes.
    """

    population: int | None
    step: float | None
    covariance: str | None

    def __init__(
        self,
        population: int | None = None,
        step: float | None = None,
        covariance: str | None = None,
    ) -> None:
        if step is not None and real("step", step, 0, 100) == 0:
            raise ValueError("step must be above 0")
        self._set(
            population=None if population is None else whole("population", population, 2),
            step=None if step is None else float(step),
            covariance=covariance and one_of("covariance", covariance, ("full", "diagonal")),
        )

    def start(self, task: Task) -> Optimizer:
        layout = task.space.layout
        if task.objectives > 1:
            raise ValueError(f"CMAES needs a single objective, not objectives={task.objectives}")
        if layout.family != "numbers" or (layout.kinds >= CHOICE).any():
            raise ValueError(f"CMAES needs a space of reals and integers, not {task.space!r}")
        return Adaptation(task, self.population, self.step, self.covariance)


def usual_size(genes: int) -> int:
    return 4 + int(3 * math.log(genes))


@functools.lru_cache(maxsize=256)
def constants(genes: int, size: int, correlated: bool) -> tuple[np.ndarray, np.ndarray]:
    """The weights by rank, and the kernels' rates: equations 49 to 58 of Hansen (2016), with the
    learning rates of Akimoto and Hansen (2020)."""
    raw = portable.log((size + 1) / 2 / np.arange(1, size + 1))
    good, bad = raw[: size // 2], raw[size // 2 :]
    parents, others = (part.sum() ** 2 / (part * part).sum() for part in (good, bad))

    def learning(freedom: float) -> tuple[float, float, float]:
        power = math.sqrt(genes + 1) * math.sqrt(math.sqrt(genes + 1))
        one = 1 / (2 * (freedom / genes + 1) * power + parents / 2)
        mu = min((parents + 1 / parents - 2 + size / (2 * size + 10)) * one, 1 - one)
        return math.sqrt(parents * one) / 2, one, mu

    shape, scale = learning(genes * (genes + 1) / 2), learning(genes)
    _, one, mu = shape if correlated else scale
    negative = min(1 + one / mu, 1 + 2 * others / (parents + 2))
    if correlated:
        negative = min(negative, max(0, 1 - one - mu) / (genes * mu))  # It stays positive definite.
    step_path = (parents + 2) / (genes + parents + 5)
    damping = 1 + step_path + 2 * max(0, math.sqrt((parents - 1) / (genes + 1)) - 1)
    length = math.sqrt(genes) * (1 - 1 / (4 * genes) + 1 / (21 * genes * genes))
    interval = max(1, int(0.8 / (genes * (one + mu))))
    patience = 25 + 8 * genes * math.sqrt(genes) / size
    weights = np.concatenate([good / good.sum(), -negative * bad / bad.sum()])
    return weights, np.array(
        [parents, length, step_path, damping, *shape, *scale, interval, patience]
    )


class Adaptation(Optimizer):
    """A choice among the genes keeps the value that it has at a restart."""

    any_order = True
    part_names = ("CMAES",)

    def __init__(
        self,
        task: Task,
        population: int | None = None,
        step: float | None = None,
        covariance: str | None = None,
    ) -> None:
        layout, runs = task.space.layout, task.runs
        genes, self._step = layout.genes, step
        self._correlated = covariance == "full" if covariance else genes <= MOST_CORRELATED
        self._first_size = population or task.widened(usual_size(genes))
        require_memory(
            self._memory(task, self._first_size), f"CMAES on {genes:,} genes in {runs:,} run(s)"
        )
        super().__init__(task, self._first_size)
        self.design = f"CMAES 1: {self._first_size}, {step}, {self._correlated}"
        padded = genes + -genes % 8
        self.state |= {
            # The mean, each gene's scale, three evolution paths, and the least useful scales.
            "vectors": np.zeros((runs, 6, padded)),
            # The genes' correlations, and their Cholesky factor.
            "matrices": np.zeros((runs, 2 * self._correlated, genes, padded)),
            "weights": np.zeros((runs, self._first_size)),
            "rates": np.zeros((runs, 12)),
            "progress": np.full((runs, 8), np.inf),
            "keys": task.keys(),
            "spent": np.zeros(runs, np.bool_),
            **{name: np.zeros(runs, np.int64) for name in ("size", "generation", "restarts")},
        }
        self._lagrangian = Lagrangian(self.state, runs, task.constraints)
        self._bind(self._first_size)
        centre, scales = first_scales(task, step)
        self._restart(np.arange(runs), centre, scales)

    def _memory(self, task: Task, size: int) -> int:
        genes = task.space.layout.genes + 8
        return 8 * task.runs * genes * (7 * size + 2 * genes * self._correlated)

    def _bind(self, capacity: int) -> None:
        state, layout, runs = self.state, self.task.space.layout, self.task.runs
        if (more := capacity - state["weights"].shape[1]) != 0:
            for name, fill in (
                ("genomes", 0),
                ("scores", np.nan),
                ("violations", 0),
                ("weights", 0),
            ):
                widths = [(0, 0), (0, max(more, 0)), (0, 0)][: state[name].ndim]
                state[name] = np.pad(state[name][:, :capacity], widths, constant_values=fill)
        self._samples = {
            "genomes": np.zeros((runs * capacity, layout.genes), np.uint64),
            "draws": np.zeros((runs, 2, capacity + 4, state["vectors"].shape[2])),
        }
        self._kernel = self.task.backend.cmaes(layout, state, self._samples)
        self._everyone = Population(state["genomes"], state["scores"], state["violations"])
        self._runs = _NO_RUNS

    def _restart(self, runs: np.ndarray, means: np.ndarray, scales: np.ndarray) -> None:
        state, layout = self.state, self.task.space.layout
        sizes = self._first_size << state["restarts"][runs].clip(0, _MOST_DOUBLINGS)
        while sizes.max() > self._first_size and not memory_allows(
            self._memory(self.task, sizes.max())
        ):
            sizes = np.minimum(sizes, sizes.max() // 2)
        self._resize(runs, sizes)
        # An integer's scale never falls so low that it could no longer change.
        least = np.where(
            layout.kinds == REAL, 1e-17 * scales, min(0.3, 1.5 / math.sqrt(layout.genes))
        )
        free = (layout.kinds < CHOICE) & (layout.low < layout.high)
        vectors = np.zeros((len(runs), *state["vectors"].shape[1:]))
        vectors[:, _MEAN, : layout.genes], vectors[:, _LEAST_SCALES, : layout.genes] = (
            means,
            least * free,
        )
        vectors[:, _SCALES, : layout.genes] = np.maximum(scales, 2 * least) * free
        state["vectors"][runs], state["spent"][runs] = vectors, False
        if self._correlated:
            state["matrices"][runs] = np.eye(*state["matrices"].shape[2:])
        state["progress"][runs, :_BEST_EVER] = _NEW_PROGRESS
        self._lagrangian.forget(runs)

    def _resize(self, runs: np.ndarray, sizes: np.ndarray) -> None:
        state = self.state
        if sizes.max() > state["weights"].shape[1]:
            self._bind(int(sizes.max()))
        for size in set(sizes.tolist()):
            alike = runs[sizes == size]
            weights, state["rates"][alike] = constants(
                self.task.space.layout.genes, size, self._correlated
            )
            state["weights"][alike, :size] = weights
        state["size"][runs], self._runs = sizes, _NO_RUNS

    def ask(self, runs: np.ndarray) -> Batch:
        self._kernel.ask(runs, 0)
        if runs is not self._runs:
            self._runs, self._batch = runs, self._batch_of(runs)
        return self.task.repaired(self._batch) if self.task.repair else self._batch

    def _batch_of(self, runs: np.ndarray) -> Batch:
        capacity = self.state["weights"].shape[1]
        slots, places = np.nonzero(np.arange(capacity) < self.state["size"][runs, None])
        return Batch(self._samples["genomes"], runs[slots], runs[slots] * capacity + places)

    def tell(self, batch: Batch, scores: Scores) -> None:
        merits = None
        if scores.constraints is not None:
            merits = self._lagrangian.merits(batch, scores)
            # The multipliers keep changing, so an earlier median says nothing of progress.
            self.state["progress"][self._runs, _BEST_MEDIAN] = np.inf
        if self._kernel.tell(self._runs, scores.values, scores.violations, merits):
            self._restart_spent()

    def _restart_spent(self) -> None:
        state, genes = self.state, self.task.space.layout.genes
        runs = np.flatnonzero(state["spent"])
        state["restarts"][runs] += 1
        scales = first_scales(self.task._replace(initial=None), self._step)[1]
        if not self.task.noisy:
            last = self.population(runs)
            self._note_best(runs, last.scores[..., 0], last.violations)
            means = random_points(self.task, state["keys"][runs], state["restarts"][runs])
            return self._restart(runs, means, scales)
        # Noise has drowned the differences, and the distribution has shrunk by chance since. So it
        # starts again where it stands, with longer steps and more genomes to average over.
        means, own = state["vectors"][runs, _MEAN, :genes], state["vectors"][runs, _SCALES, :genes]
        self._restart(runs, means, np.fmin(10 * own, np.fmax(scales, np.fmin(own, 1e6 * scales))))

    def _note_best(self, runs: np.ndarray, scores: np.ndarray, violations: np.ndarray) -> None:
        """A descent that can no longer reach the best feasible score so far is cut short."""
        best = self.state["progress"][:, _BEST_EVER]
        best[runs] = np.fmin(
            best[runs], np.fmin.reduce(np.where(violations, np.nan, scores), axis=1)
        )

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        """The first descent starts from the best so far."""
        self._note_best(best.runs, scores.values[:, None], scores.violated[:, None])
        if len(new := np.flatnonzero(news & (self.state["generation"][best.runs] == 0))):
            self._move_to(best.runs[new], best.stored[new])

    def _move_to(self, runs: np.ndarray, genomes: np.ndarray) -> None:
        self.state["vectors"][runs, _MEAN, : genomes.shape[1]] = genomes.view(np.float64)

    def population(self, runs: np.ndarray) -> Population:
        return self._everyone if len(runs) == self.task.runs else self._everyone.take(runs)

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """A run moves its mean to the best arrival, if that beats its whole population."""
        super().adopt(batch, scores)
        runs = np.unique(batch.runs)
        best = self.state["genomes"][runs, 0]
        arrived = (batch.stored == best[runs.searchsorted(batch.runs)]).all(axis=1)
        moved = np.unique(batch.runs[arrived & ~np.isnan(scores.values)])
        self._move_to(moved, self.state["genomes"][moved, 0])

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        self._kernel.ask(runs, serial)
        return self.task.repaired(Batch.join([self._batch_of(runs)]))

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        """A run learns from its latest arrivals, if they make half a population or more."""
        runs, counts = np.unique(batch.runs, return_counts=True)
        runs = self._runs = runs[2 * counts >= self.state["size"][runs]]
        self._kernel.ask(runs, 0)
        whole = self._batch = self._batch_of(runs)
        turns = places_in_runs(batch.runs[::-1])[::-1]
        kept = np.flatnonzero((turns < self.state["size"][batch.runs]) & np.isin(batch.runs, runs))
        places = whole.runs.searchsorted(batch.runs[kept]) + turns[kept]
        whole.genomes[whole.rows[places]] = batch.stored[kept]
        entries = np.full(whole.count, batch.count)
        entries[places] = kept
        if whole.count:
            self.tell(whole, Scores.join([scores, Scores.failed(1, 1)]).take(entries))

    def centre(self, runs: np.ndarray) -> np.ndarray:
        layout = self.task.space.layout
        means = self.state["vectors"][runs, _MEAN, : layout.genes].clip(layout.low, layout.high)
        return np.where(layout.kinds == REAL, means, np.rint(means) + 0.0).view(np.uint64)

    def restore(self, saved: Columns) -> None:
        self._bind(max(2, saved.get("weights", self.state["weights"]).shape[-1]))
        self._lagrangian.resize(saved.get("multipliers", self.state["multipliers"]).shape[-1])
        super().restore(saved)
