"""The three calls that run a search to its end."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Unpack

from gamete.checks import shown
from gamete.optimize.job import Job
from gamete.optimize.options import Options
from gamete.problem import Problem
from gamete.result import Result
from gamete.spaces import Space


def minimize(fitness: Callable[[Any], Any], space: Space, **options: Unpack[Options]) -> Result:
    """Finds the genome of `space` with the lowest `fitness`. `Options` lists the keywords.

    If the fitness raises, or on Ctrl-C, the exception's `.result` has the last whole generation.
    """
    return Job(Problem(fitness, space, "minimize"), dict(options), confirms=True).run()


def maximize(fitness: Callable[[Any], Any], space: Space, **options: Unpack[Options]) -> Result:
    """As `minimize`, for the highest `fitness`."""
    return Job(Problem(fitness, space, "maximize"), dict(options), confirms=True).run()


def solve(problem: Problem, **options: Unpack[Options]) -> Result:
    """As `minimize`, for a problem that brings its own space, direction, fitness and defaults."""
    if not isinstance(problem, Problem):
        raise TypeError(
            f"problem must be a Problem, such as gamete.problems.Sines(), not {shown(problem)}"
        )
    return Job(problem, dict(options), confirms=False).run()
