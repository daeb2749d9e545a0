"""The three calls that run a search to its end."""

# Reading a signature must not import Dask.
from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Literal, Never, Protocol
lazy from concurrent.futures import Executor

lazy from distributed import Client
lazy from numpy.typing import ArrayLike

from gamete.algorithms.base import Algorithm
from gamete.algorithms.islands import Islands
from gamete.budget import LIMITS
from gamete.options import Options
from gamete.problem import Problem
from gamete.result import Result
from gamete.spaces import Space
from gamete.support.checks import shown
from gamete.support.keywords import refuse_unknown

Function = Callable[..., Any]


def minimize(
    fitness: Function,
    space: Space,
    *,
    algorithm: Algorithm | None = None,
    seed: int | None = None,
    initial: ArrayLike | Mapping[str, Any] | list[Any] | None = None,
    runs: int | None = None,
    generations: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    patience: int | None = None,
    vectorized: bool = False,
    args: tuple[Any, ...] = (),
    objectives: int | Mapping[str, str] = 1,
    noisy: bool = False,
    constraints: Function | None = None,
    equalities: Function | None = None,
    tolerance: float = 1e-4,
    preconditions: Function | None = None,
    repair: Callable[[Any], Any] | None = None,
    cache: bool | None = None,
    keep_trials: bool = False,
    callback: Callable[[Result], Any] | None = None,
    progress: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    workers: int | None = None,
    executor: Executor | Client | None = None,
    batch: int | None = None,
    asynchronous: bool = False,
    timeout: float | None = None,
    on_error: Literal["raise", "nan"] = "raise",
    islands: Islands | int | None = None,
    backend: Literal["native", "numpy"] = "native",
    threads: int | None = None,
    **unknown: Never,
) -> Result:
    """Finds the genome of `space` with the lowest `fitness`.

    If the fitness raises, or on Ctrl-C, the exception's `.result` has the last whole generation.

    Parameters
    ----------
    fitness
        Takes a genome and returns a number, NaN if it failed, or a `Score`.
    space
        The genomes to choose among, such as `Reals(bounds)`, `Bits(n)` or `Mixed(...)`.
    algorithm
        `Auto()` unless given. On resuming, the checkpoint's.
    seed
        Fixes the search. It is drawn from the system unless given, and the result reports it.
    initial
        Genomes to start from. All are evaluated.
    runs
        Makes this many independent runs. The result's fields then have an entry for each.
    generations
        Stops after this many generations, not counting the initial one.
    evaluations
        The most evaluations that a run may spend. With no other limit it is 10,000 per gene, from
        20,000 to 1,000,000; under noise or with several objectives, about 25,000.
    seconds
        Stops when this much time has passed.
    target
        Stops once a feasible score is at least this good.
    patience
        Stops after this many generations without a new best, or without progress of the front.
    vectorized
        The fitness and the other functions take a genome per row, and return a result per row.
    args
        Further arguments for the fitness, constraints, equalities and preconditions.
    objectives
        How many scores the fitness returns, or a dict from each one's name to `"minimize"` or
        `"maximize"`.
    noisy
        The fitness is random. No single score is then trusted, and `fun` is a mean of fresh ones.
    constraints
        Called like the fitness. It returns numbers that are at most 0 where a genome is feasible.
    equalities
        Like `constraints`, but its numbers must be within `tolerance` of 0.
    tolerance
        How far from 0 an equality may be.
    preconditions
        Like `constraints`, but where one is above 0 the fitness is neither run nor paid for.
    repair
        Takes a genome and returns the one to use in its place.
    cache
        Remembers scores, so that the search does not pay twice for a genome. It is on by default
        for a fitness of one genome at a time, on `Mixed` or on a space of up to 2**20 genomes, and
        for any fitness on a `Mixed` with `when=` or `Integer(log=True)`. `noisy` turns it off.
    keep_trials
        Keeps every evaluation, in `Result.trials`.
    callback
        Gets a `Result` after each generation. Returning True, or a boolean for each run, stops.
    progress
        Shows a progress bar.
    checkpoint
        A file in which the search is saved as it goes.
    resume
        Goes on from the checkpoint, if there is one.
    workers
        Evaluates in this many local processes.
    executor
        Evaluates on a `concurrent.futures.Executor` or a Dask `Client`.
    batch
        The least number of a run's genomes in a generation, counting those that need no evaluation.
        With more than 8 workers, and neither `runs` nor `islands`, it defaults to their number.
    asynchronous
        A free worker gets a new genome at once. The answer then depends on the timing. It needs
        `workers` or `executor`.
    timeout
        The seconds that one evaluation may take, before its worker is killed. With no `workers`,
        it starts one.
    on_error
        With `"nan"`, an evaluation that raises, hangs or kills its worker counts as NaN.
    islands
        Evolves several populations in each run that exchange their best: a count, or `Islands`.
    backend
        `"numpy"` runs the kernels' twins in NumPy.
    threads
        The threads for the kernels; all that the process is allowed, unless given.

    Examples
    --------
    >>> import gamete as gm
    >>> result = gm.minimize(lambda x: (x[0] - 1) ** 2, gm.Reals([(-5, 5)]), seed=0)
    >>> result.x.round(6)
    array([1.])
    """
    given = {name: value for name, value in locals().items() if name in DEFAULTS}
    return solve(Problem(fitness, space, "minimize"), **given, **unknown)


DEFAULTS: Options = dict(minimize.__kwdefaults__ or {})


def _share_keywords(function: Any) -> Any:
    """Gives `help` the keywords of `minimize`, and their meanings."""
    own, theirs = inspect.signature(function), inspect.signature(minimize)
    leading = list(own.parameters.values())[:-1]
    function.__signature__ = own.replace(parameters=leading + list(theirs.parameters.values())[2:])
    listed = (inspect.getdoc(minimize) or "").partition("\nExamples")[0]
    listed = listed[listed.find("\nalgorithm\n" if len(leading) == 1 else "\nfitness\n") :]
    function.__doc__ = f"{function.__doc__}\n\nParameters\n----------{listed}"
    return function


class _Search[**Keywords](Protocol):
    def __call__(
        self, fitness: Function, space: Space, *args: Keywords.args, **given: Keywords.kwargs
    ) -> Result: ...


def _like[**Keywords](
    template: Callable[Keywords, Result],
) -> Callable[[Function], Callable[Keywords, Result]]:
    """Gives editors and type checkers the signature of `template`."""
    return _share_keywords


def _like_for_a_problem[**Keywords](
    template: _Search[Keywords],
) -> Callable[[Function], Callable[Concatenate[Problem, Keywords], Result]]:
    return _share_keywords


@_like(minimize)
def maximize(fitness: Function, space: Space, **given: Any) -> Result:
    """Finds the genome of `space` with the highest `fitness`. It has the keywords of `minimize`."""
    return solve(Problem(fitness, space, "maximize"), **given)


@_like_for_a_problem(minimize)
def solve(problem: Problem, **given: Any) -> Result:
    """Searches a `Problem`, which brings its own defaults. It has the keywords of `minimize`."""
    if not isinstance(problem, Problem):
        raise TypeError(
            f"problem must be a Problem, such as gamete.problems.Sines(), not {shown(problem)}"
        )
    refuse_unknown((*given, *problem.settings), DEFAULTS)
    given = {name: value for name, value in given.items() if value is not None}
    limits = (
        problem.unlimited_settings if given.keys().isdisjoint(LIMITS) else dict.fromkeys(LIMITS)
    )
    # A built-in problem's preset may improve, so a checkpoint's algorithm comes before it.
    from_preset = problem.identity is not None and "algorithm" not in given
    return problem.search(
        {**DEFAULTS, **problem.settings, **limits, **given, "from_preset": from_preset}
    )
