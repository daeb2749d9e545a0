"""The keywords of `minimize`, `maximize` and `solve`, and the stop rules that they give."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypedDict

from gamete import checks
from gamete.algorithms import Algorithm
from gamete.engine.migration import Islands
from gamete.engine.planning import generation_cost
from gamete.engine.setup import Setup
from gamete.engine.stopping import NEVER, Rules
from gamete.evaluation.verification import reserve_for_noise
from gamete.problem import Problem
from gamete.result import Result


class Options(TypedDict, total=False):
    """Every keyword is optional; docs/your-problem.md explains them."""

    algorithm: Algorithm | None
    seed: int | None
    initial: Any
    runs: int | None
    generations: int | None
    evaluations: int | None
    seconds: float | None
    target: float | None
    patience: int | None
    vectorized: bool
    constraints: Callable[[Any], Any] | None
    repair: Callable[[Any], Any] | None
    noisy: bool
    cache: bool
    objectives: int
    callback: Callable[[Result], Any] | None
    progress: bool
    checkpoint: str | os.PathLike[str] | None
    resume: bool
    backend: str
    threads: int | None
    workers: int | None
    executor: Any
    islands: Islands | int | None


_FLAGS = ("vectorized", "noisy", "cache", "progress", "resume")
_DEFAULTS = (
    dict.fromkeys(Options.__annotations__)
    | dict.fromkeys(_FLAGS, False)
    | {"objectives": 1, "backend": "native"}
)
_LIMITS = ("generations", "evaluations", "seconds", "patience")
_DEFAULT_PATIENCE = 1000


def complete(problem: Problem, given: dict[str, Any]) -> dict[str, Any]:
    """Every option: from the call, else from the problem, else its default."""
    for name in (*given, *problem.settings):
        if name not in _DEFAULTS:
            import difflib

            close = difflib.get_close_matches(name, _DEFAULTS, 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            if name.startswith("pop") or name in ("selection", "crossover", "mutation", "elites"):
                hint = "; the population and operators go in algorithm=gamete.GA(...)"
            raise TypeError(f"unknown keyword {name!r}{hint}")
    given = {name: value for name, value in given.items() if value is not None}
    options = {**_DEFAULTS, **problem.settings}
    unlimited = given.keys().isdisjoint(_LIMITS)
    options.update(problem.unlimited_settings if unlimited else dict.fromkeys(_LIMITS))
    options.update(given)
    for name in _FLAGS:
        checks.flag(name, options[name])
    for name in ("constraints", "callback"):
        if options[name] is not None:
            checks.function(name, options[name])
    if options["seconds"] is not None:
        checks.real("seconds", options["seconds"], 0)
    if options["checkpoint"] is None and options["resume"]:
        raise ValueError("resume=True needs checkpoint=, the file to resume from")
    if not isinstance(options["checkpoint"], (str, os.PathLike, type(None))):
        raise TypeError(f"checkpoint must be a path, not {checks.shown(options['checkpoint'])}")
    return options


def rules_of(options: dict[str, Any], setup: Setup, confirms: bool) -> Rules:
    """The evaluations that end a search are set aside from its budget."""
    generations, budget, patience = (
        NEVER if options[name] is None else min(NEVER, checks.whole(name, options[name], least))
        for name, least in (("generations", 0), ("evaluations", 1), ("patience", 1))
    )
    target = None if options["target"] is None else checks.real("target", options["target"])
    for name in ("target", "patience"):
        if setup.objectives > 1 and options[name] is not None:
            raise ValueError(f"{name} needs a single objective, not objectives={setup.objectives}")
    first = generation_cost(setup, setup.stages[0], first=True)
    if all(options[name] is None for name in _LIMITS):
        if setup.objectives > 1 or setup.noisy:
            return Rules(generations=250, target=target)
        budget = max(min(max(20_000, 10_000 * setup.space.layout.genes), 1_000_000), 200 * first)
        return Rules(
            evaluations=budget,
            patience=_DEFAULT_PATIENCE if target is None else NEVER,
            target=target,
        )
    if budget < NEVER:
        share = budget // setup.parts
        reserve = (
            reserve_for_noise(share) if setup.noisy and setup.objectives == 1 else int(confirms)
        )
        if share - reserve < first:
            raise ValueError(
                f"evaluations={budget} cannot pay for the first generation and the final check, "
                f"which take {(first + reserve) * setup.parts}"
            )
        budget = share - reserve
    return Rules(generations, budget, patience, target=target)
