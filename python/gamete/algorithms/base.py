"""The protocol between the loop and an algorithm. docs/your-algorithm.md explains it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gamete.backends.costs import order_by_merit
from gamete.backends.keys import run_keys, subkey
from gamete.batches import Batch, Columns, Population, Scores, places_in_runs
from gamete.spaces import Space
from gamete.support.checks import shown
lazy from gamete.backends.protocol import Backend


class Task(NamedTuple):
    """What an algorithm is told: the `space`, how many independent `runs` to make, the number of
    `objectives`, whether the fitness is `noisy`, and the call's `batch` as `least_batch`. It is
    never told the budget."""

    space: Space
    runs: int
    objectives: int
    noisy: bool
    backend: Backend
    key: int
    first_run: int = 0  # The number, in the whole call, of this task's run 0.
    least_batch: int = 1
    negated: bool = False  # The user maximises.
    initial: np.ndarray | None = None
    repair: Callable[[np.ndarray, np.ndarray], None] | None = None  # In place, on rows of genomes.
    finds_copies: bool = True  # False where a score costs less than finding that it is known.
    # What a resumed search has learnt of its constraints. A new one learns it from the scores.
    constrained: bool = False
    constraints: int = 0

    def rng(self, run: int, step: int) -> np.random.Generator:
        """A generator that depends only on the seed, the run and the step."""
        return np.random.default_rng([subkey(self.key, self.first_run + int(run)), int(step)])

    def read(self, stored: np.ndarray) -> Any:
        """Stored genomes, a row each, in the form that a vectorized fitness sees."""
        return self.space.reader(self.backend)(np.ascontiguousarray(stored), None)

    def batch(self, genomes: Any, runs: Any) -> Batch:
        """A batch of genomes in the form that `read` gives, with each one's run. They are checked
        against the space, and repaired if the user gave a `repair`."""
        stored = self.space.store(self.backend, genomes, "the algorithm's batch")
        owners = np.array(runs, np.int64)
        if owners.shape != (len(stored),) or ((owners < 0) | (owners >= self.runs)).any():
            raise ValueError(
                f"the algorithm's batch needs a run from 0 to {self.runs - 1} for each of its "
                f"{len(stored)} genomes, not {shown(runs)}"
            )
        return self.repaired(Batch(stored, owners))

    def repaired(self, batch: Batch) -> Batch:
        if self.repair and batch.count:
            self.repair(batch.genomes, batch.rows)
        return batch

    def keys(self) -> np.ndarray:
        """Each run's key for the kernels' random draws."""
        return run_keys(self.key, range(self.first_run, self.first_run + self.runs))

    def for_part(self, number: int) -> Task:
        """The same task with other random draws, and no initial genomes."""
        return self._replace(key=subkey(self.key, 2**63 + number), initial=None)

    def widened(self, count: int) -> int:
        """The least whole number of batches that holds `count` genomes, so that no worker idles."""
        return count + -count % self.least_batch


_COUNTS = (
    "generation evaluations failures rejections last_improved last_evaluated best_row found_by"
)


def best_and_counts(task: Task) -> Columns:
    """The arrays that a backend's recorder keeps. `gamete.record.Record` describes them."""
    return {
        "best_genome": np.zeros((task.runs, task.space.layout.words), np.uint64),
        "best_score": np.full(task.runs, np.nan),
        "best_violation": np.zeros(task.runs),
        "summary": np.zeros((task.runs, 3 * task.objectives + 2)),
        **dict(zip(_COUNTS.split(), np.zeros((8, task.runs), np.int64))),
    }


class Algorithm:
    """The settings of a search method. Subclass it, with an `Optimizer`, to add your own."""

    def start(self, task: Task) -> Optimizer:
        """An optimizer for the task's runs. It raises if the method does not fit the task."""
        raise NotImplementedError(f"{type(self).__name__} must define start(task)")

    def _favourites(self, task: Task, costs: np.ndarray) -> np.ndarray | None:
        """The rows of a front that stay when it is thinned, if the method has a view of its own."""
        return None

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({settings})"


class Optimizer:
    """An algorithm at work on several independent runs.

    A subclass defines `ask` and `tell`, and keeps all that it learns in `state`: a dict of arrays
    with a row per run, which checkpoints save. Unless it overrides `population` and `adopt`, each
    run's population is the best `size` genomes that were passed to `adopt`.
    """

    # The resolved settings, with a version. A checkpoint's state is used only if they are the same.
    design = ""
    # False if the population can lose its best. The history then shows the population's own.
    keeps_best = True
    # Whether the first batch holds the task's `initial` genomes. If not, they come by `adopt`.
    takes_initial = False
    # Whether it has `ask_more` and `tell_late`.
    any_order = False
    # What a batch's `part` numbers stand for.
    part_names: tuple[str, ...] = ()
    # The generations in which it makes up for a planned restart, so that patience must wait.
    catching_up = range(0)
    # The fewest generations of a turn in a portfolio.
    shortest_turn = 6

    def __init__(self, task: Task, size: int = 1) -> None:
        self.task = task
        self.state = Population.empty(
            task.runs, size, task.space.layout.words, task.objectives
        ).arrays
        # The optimizers that this one wraps, by name. Their state is saved with its own.
        self.inner: dict[str, Optimizer] = {}

    def ask(self, runs: np.ndarray) -> Batch:
        """The next generation of each of these runs. Asked again before `tell`, it must give a run
        the same genomes."""
        raise NotImplementedError(f"{type(self).__name__} must define ask(runs)")

    def tell(self, batch: Batch, scores: Scores) -> None:
        """Learns from the scores of the last `ask`."""
        raise NotImplementedError(f"{type(self).__name__} must define tell(batch, scores)")

    def population(self, runs: np.ndarray) -> Population:
        """These runs' individuals, to be read and not changed."""
        state = self.state
        whole = Population(state["genomes"], state["scores"], state["violations"])
        return whole if len(runs) == self.task.runs else whole.take(runs)

    def adopt(self, batch: Batch, scores: Scores) -> None:
        """Takes in scored genomes: initial ones, migrants, or another algorithm's finds."""
        runs = np.unique(batch.runs)
        genomes, values, violations = (self.state[name] for name in Population.__slots__)
        size = genomes.shape[1]
        # The arrivals come first, so that they win ties and a search can cross a plateau.
        owners = np.concatenate([batch.runs, runs.repeat(size)])
        told = batch.stored, scores.values.reshape(batch.count, values.shape[2]), scores.violated
        merged = [
            np.concatenate([new, kept[runs].reshape(-1, *kept.shape[2:])])
            for new, kept in zip(told, (genomes, values, violations))
        ]
        order = order_by_merit(merged[1][:, 0], merged[2])
        places = places_in_runs(owners[order])
        order, places = order[places < size], places[places < size]
        for kept, candidates in zip((genomes, values, violations), merged):
            kept[owners[order], places] = candidates[order]

    def hear(self, best: Batch, scores: Scores, news: np.ndarray) -> None:
        """In a portfolio, before each turn: each run's best, and where that is another part's find
        since the last turn."""

    def is_opening(self, runs: np.ndarray) -> np.ndarray:
        """In a portfolio: where it still has a use for its head start."""
        return np.ones(len(runs), np.bool_)

    def elite(self, runs: np.ndarray) -> Population:
        """The population, with any better genomes that the optimizer keeps apart from it."""
        return self.population(runs)

    def ask_more(self, runs: np.ndarray, serial: int) -> Batch:
        """Like `ask`, while earlier genomes are still out. Each `serial` gives other genomes."""
        raise NotImplementedError

    def tell_late(self, batch: Batch, scores: Scores) -> None:
        """Learns from about a generation's worth of results of any earlier `ask_more`."""
        raise NotImplementedError

    def centre(self, runs: np.ndarray) -> np.ndarray | None:
        """For each run, a genome that noise has misled less than it has any one individual."""
        return None

    def describe(self) -> str:
        """`design`, with that of every optimizer inside."""
        inside = "".join(f"; {name}: ({part.describe()})" for name, part in self.inner.items())
        return self.design + inside

    def save(self) -> Columns:
        """`state`, with that of every optimizer inside."""
        saved = dict(self.state)
        for prefix, part in self.inner.items():
            saved |= {f"{prefix}.{name}": array for name, array in part.save().items()}
        return saved

    def restore(self, saved: Columns) -> None:
        """Goes back to what `save` gave. It raises ValueError if the arrays do not fit."""
        for name, array in self.state.items():
            given = saved.get(name)
            if given is None or (given.dtype, given.shape) != (array.dtype, array.shape):
                raise ValueError(f"the state's {name} is missing or has the wrong form")
            array[...] = given
        for prefix, part in self.inner.items():
            own = (name for name in saved if name.startswith(f"{prefix}."))
            part.restore({name[len(prefix) + 1 :]: saved[name] for name in own})
