"""A call's keywords, checked before anything is evaluated."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gamete import backends
from gamete.algorithms.auto import Auto
from gamete.algorithms.base import Algorithm, Task
from gamete.algorithms.islands import Islands, OnIslands
from gamete.algorithms.race import Race
from gamete.backends.keys import seed_key
from gamete.batches import Batch, Scores
from gamete.budget import limits_of, stated_population
from gamete.evaluation.compiled.functions import functions_of
from gamete.evaluation.functions import Function, Salvage
from gamete.evaluation.kernel import Evaluate, KernelFitness
from gamete.evaluation.objectives import Objectives
from gamete.evaluation.reading import TRIAL_COLUMNS, AnswerReader
from gamete.evaluation.repair import Repair
from gamete.spaces import Mixed, Space
from gamete.support import checks

Options = dict[str, Any]
# The cache is on by default for a space with no more genomes than this.
_SMALL_SPACE = 2**20
# Up to this many workers are kept busy by the default generations.
_FEW_WORKERS = 8
MAX_WORKERS, MAX_BATCH = 4096, 2**20


def _check_kinds(options: Options) -> None:
    for name in ("vectorized", "noisy", "progress", "resume", "keep_trials", "asynchronous"):
        checks.flag(name, options[name])
    for name in ("constraints", "equalities", "preconditions", "repair", "callback"):
        if options[name] is not None:
            checks.function(name, options[name])
    if options["seconds"] is not None:
        checks.real("seconds", options["seconds"], 0)
    if options["timeout"] is not None and checks.real("timeout", options["timeout"], 0) == 0:
        raise ValueError("timeout must be above 0")
    if options["workers"] is not None:
        checks.whole("workers", options["workers"], 1, MAX_WORKERS)
        if options["executor"] is not None:
            raise ValueError("give workers or executor, not both")
    if not isinstance(options["args"], (tuple, list)):
        raise TypeError(
            f"args must be a tuple, such as (data,), not {checks.shown(options['args'])}"
        )
    if options["asynchronous"] and not uses_workers(options):
        raise ValueError("asynchronous=True needs workers= or executor=")
    checks.one_of("on_error", options["on_error"], ("raise", "nan"))


def uses_workers(options: Options) -> bool:
    return any(options[name] is not None for name in ("workers", "executor", "timeout"))


def checkpoint_path(options: Options) -> str | None:
    """Fixed now, since the fitness may change the working folder."""
    path = options["checkpoint"]
    if path is None and options["resume"]:
        raise ValueError("resume=True needs checkpoint=, the file to resume from")
    if not isinstance(path, (str, os.PathLike, type(None))):
        raise TypeError(f"checkpoint must be a path, not {checks.shown(path)}")
    return None if path is None else os.path.abspath(path)


def is_dask_client(executor: Any) -> bool:
    return isinstance(executor, getattr(sys.modules.get("distributed"), "Client", ()))


def _default_batch(options: Options) -> int:
    executor, workers = options["executor"], options["workers"] or 0
    if is_dask_client(executor):
        workers = sum(executor.nthreads().values())
    elif executor is not None:
        workers = getattr(executor, "_max_workers", 0)
    shared_out = options["runs"] is not None or options["islands"] is not None
    return 1 if shared_out or workers <= _FEW_WORKERS else workers


class Setup:
    """`fitness` is None for a `Run`. `identity` has whatever else defines a built-in problem."""

    # What a checkpoint knows of the constraints.
    constrained, constraints = False, 0

    def __init__(
        self,
        fitness: Function | KernelFitness | None,
        space: Space,
        direction: str,
        options: Options,
        identity: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(space, Space):
            raise TypeError(
                f"space must be a space such as gamete.Reals(bounds), not {checks.shown(space)}"
            )
        _check_kinds(options)
        self.fitness, self.space, self.options, self.identity = fitness, space, options, identity
        self.objectives = Objectives(options["objectives"], direction)
        self.where = options["backend"], options["threads"]
        self.backend = backends.load(*self.where)
        self.seed = checks.seed_or_fresh(options["seed"])
        self.runs = None if options["runs"] is None else checks.whole("runs", options["runs"], 1)
        self.noisy, self.keep_trials = bool(options["noisy"]), bool(options["keep_trials"])
        self.batch = _default_batch(options)
        if options["batch"] is not None:
            self.batch = checks.whole("batch", options["batch"], 1, MAX_BATCH)
        self._choose_algorithm(options["algorithm"], options["islands"])
        self._wrap_functions()
        initial = (
            getattr(space, "start", None) if options["initial"] is None else options["initial"]
        )
        self.initial = None if initial is None else space.store(self.backend, initial, "initial")
        if self.initial is not None and not len(self.initial):
            self.initial = None
        self._choose_cache(options["cache"])
        target = options["target"]
        self.target = np.nan if target is None else checks.real("target", target)
        self.target *= self.objectives.signs[0]
        self.reserve, self.rules = limits_of(self)

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads its own backend, and has no use for what watches the search."""
        options = self.options | {"callback": None, "executor": None, "initial": None}
        return {k: v for k, v in vars(self).items() if k != "backend"} | {"options": options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, backend=backends.load(*state["where"]))

    def _choose_algorithm(self, algorithm: Algorithm | None, islands: Islands | int | None) -> None:
        self.method = Auto() if algorithm is None else algorithm
        if not isinstance(self.method, Algorithm):
            raise TypeError(
                f"algorithm must be one such as gamete.GA(), not {checks.shown(algorithm)}"
            )
        if islands is not None and not isinstance(islands, Islands):
            islands = Islands(checks.whole("islands", islands, 1))
        if islands and isinstance(algorithm, Race) and algorithm.rounds[0].populations > 1:
            raise ValueError("islands and a Race cannot be combined")
        self.islands = islands
        self.algorithm = OnIslands(self.method, islands) if islands else self.method

    def _wrap_functions(self) -> None:
        options, fitness = self.options, self.fitness
        reading = AnswerReader(
            self.space, self.objectives, checks.real("tolerance", options["tolerance"], 0)
        )
        shared = reading, self.where, options["vectorized"], tuple(options["args"])
        self.functions = functions_of(
            *shared,
            fitness=None if isinstance(fitness, KernelFitness) else fitness,
            constraints=options["constraints"],
            equalities=options["equalities"],
        )
        if options["on_error"] == "nan":
            self.functions.tolerated = (Exception,)
        self.has_constraints = self.functions.has_constraints
        self.preconditions = None
        if (preconditions := options["preconditions"]) is not None:
            own = AnswerReader(self.space, self.objectives, 0, "preconditions")
            self.preconditions = functions_of(own, *shared[1:], constraints=preconditions)
        self.constraint_keywords = [
            name
            for name in ("constraints", "equalities", "constrained")
            if options.get(name) not in (None, False)
        ]
        self.declares_constraints = bool(
            self.has_constraints or self.preconditions or options.get("constrained")
        )
        for name in self.objectives.names or ():
            if name in TRIAL_COLUMNS or self.space.names_a_gene(name):
                raise ValueError(f"an objective cannot be named {name!r}: trials have that column")
        if self.keep_trials:
            for name in (*TRIAL_COLUMNS, *self.objectives.columns):
                if self.space.names_a_gene(name):
                    raise ValueError(
                        f"keep_trials=True needs the name {name!r}, which a variable has"
                    )

    def _choose_cache(self, cache: bool | None) -> None:
        """`genomes` is the size of a space that the cache could hold whole."""
        by_default = not (self.options["vectorized"] or isinstance(self.fitness, KernelFitness))
        by_default |= self.space.has_synonyms
        wanted = by_default if cache is None else checks.flag("cache", cache)
        self.genomes = self.space.count_up_to(_SMALL_SPACE) if wanted else None
        # A `Run` cannot tell how its caller evaluates, but on `Mixed` it is seldom cheap.
        pays = isinstance(self.space, Mixed) or bool(self.genomes and self.fitness)
        self.cache = wanted and not self.noisy and (cache is not None or pays)

    def bytes_per_run(self) -> int:
        """Roughly, in its first generations."""
        layout = self.space.layout
        each = 16 * layout.words + layout.genes * layout.row_type.itemsize + 128
        return each * max(stated_population(self), 16)

    def task(self, runs: range) -> Task:
        repair: Callable[[Any], Any] | None = self.options["repair"]
        plain = not (self.has_constraints or self.noisy or self.cache or self.preconditions)
        return Task(
            self.space,
            len(runs),
            self.objectives.count,
            self.noisy,
            self.backend,
            seed_key(self.seed),
            runs.start,
            self.batch,
            self.objectives.negated,
            self.initial,
            Repair(repair, self.space, self.backend, self.options["vectorized"])
            if repair or self.space.has_synonyms
            else None,
            not (isinstance(self.fitness, KernelFitness) and plain) or self.fitness.finds_copies,
            self.constrained,
            self.constraints,
        )

    def evaluator(self, task: Task, generations: np.ndarray, salvage: Salvage) -> Evaluate:
        """Evaluates in this process. `salvage` gets what an error leaves of a generation."""
        functions = self.functions
        if not isinstance(self.fitness, KernelFitness):
            functions.read_with(task.backend)
            return functions.evaluator(salvage)
        kernel = self.fitness.evaluator(task, generations)
        if not self.has_constraints:
            return kernel

        def with_constraints(batch: Batch, checks: np.ndarray | None) -> Scores:
            scores = functions(batch)
            scores.values = np.where(np.isnan(scores.values), np.nan, kernel(batch, checks).values)
            return scores

        return with_constraints

    def changed(self, **attributes: Any) -> Setup:
        other = object.__new__(Setup)
        vars(other).update(vars(self) | attributes)
        return other
