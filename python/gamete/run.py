"""Ask and tell, for callers who keep the loop."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from gamete import backends
from gamete.algorithms import Algorithm
from gamete.engine.history import MOST_TRACKED
from gamete.engine.migration import Islands
from gamete.engine.outcome import outcome_of
from gamete.engine.planning import new_state
from gamete.engine.report import Report
from gamete.engine.search import Search
from gamete.engine.setup import make_setup
from gamete.engine.stopping import IDLE_LIMIT, NEVER, Reason, Rules
from gamete.evaluation.answers import scores_of, violations_of
from gamete.result import Result
from gamete.spaces import Space


class Run:
    """`ask` for genomes, score them in any way, and `tell` the scores.

    The keywords are those of `minimize`. With `constrained=True`, `tell` takes the constraint
    values too.
    """

    def __init__(
        self,
        space: Space,
        algorithm: Algorithm | None = None,
        *,
        direction: str = "minimize",
        seed: int | None = None,
        runs: int | None = None,
        initial: Any = None,
        objectives: int = 1,
        constrained: bool = False,
        noisy: bool = False,
        repair: Callable[[Any], Any] | None = None,
        vectorized: bool = False,
        islands: Islands | int | None = None,
        backend: str = "native",
        threads: int | None = None,
    ) -> None:
        kernels = backends.load(backend, threads)
        setup = make_setup(
            kernels,
            space,
            algorithm,
            direction=direction,
            seed=seed,
            runs=runs,
            islands=islands,
            objectives=objectives,
            noisy=noisy,
            constrained=constrained,
            initial=initial,
            repair=repair,
            vectorized=vectorized,
        )
        state = new_state(setup, range(setup.units))
        self._search = Search(
            setup, kernels, Rules(idle=NEVER), state, len(state.keys) <= MOST_TRACKED
        )
        self._read = space.reader(kernels)
        self._asked: tuple[np.ndarray, np.ndarray] | None = None
        self._exhausted = False

    @property
    def exhausted(self) -> bool:
        """Whether the last `ask` found nothing new, and so gave a known genome again."""
        return self._exhausted

    def ask(self) -> Any:
        """The genomes that need a score, a row each, over all runs; the same again until `tell`."""
        self._asked = self._asked or self._next_batch()
        return self._read(*self._asked)

    def _next_batch(self) -> tuple[np.ndarray, np.ndarray]:
        search = self._search
        for _ in range(1 if self._exhausted else IDLE_LIMIT):
            search.advance()
            if count := search.ask():
                self._exhausted = False
                return search.brood.genomes, search.brood.pending[:count]
            search.tell_nothing()
        self._exhausted = True
        return search.state.genomes[0], search.state.leader[:1]

    def tell(self, scores: Any, constraints: Any = None) -> None:
        """A score, or a row of `objectives` scores, for each genome of the last `ask`. If it
        raises, nothing has changed, and it can be called again."""
        search, setup = self._search, self._search.setup
        if self._asked is None:
            raise RuntimeError("tell() needs an ask() before it")
        if (constraints is not None) != setup.constrained:
            raise ValueError(
                "tell() takes constraint values exactly when the Run has constrained=True"
            )
        count, before = len(self._asked[1]), search.generation
        told = scores_of(scores, count, setup.objectives, "tell() got")
        violations = (
            violations_of(constraints, count, "tell() got, as constraints,")
            if setup.constrained
            else None
        )
        try:
            if self._exhausted:
                search.state.evaluations[0] += 1
            else:
                search.tell(told, violations)
        finally:
            if self._exhausted or search.generation > before:
                self._asked = None

    @property
    def result(self) -> Result:
        """Where the search stands. Reading it evaluates nothing and draws nothing."""
        search = self._search
        if not search.state.generation.any():
            raise RuntimeError("there is no result before the first tell()")
        outcome = outcome_of(search)
        outcome.reasons[:] = Reason.EXHAUSTED if self._exhausted else Reason.RUNNING
        report = Report(search.setup, self._read)
        report.add(search, outcome)
        return report.result()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint of the last whole generation, in place of any file there."""
        from gamete import checkpoint

        checkpoint.save(path, self._search)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        space: Space | None = None,
        algorithm: Algorithm | None = None,
        **options: Any,
    ) -> Run:
        """Goes on from a checkpoint. A file holds no code, so give the space or the algorithm again
        if it has Python objects in it, and `repair` if there was one."""
        from gamete.checkpoint import Checkpoint
        from gamete.descriptions import rebuild

        saved = Checkpoint(path)
        names = ("direction", "seed", "runs", "objectives", "constrained", "noisy", "islands")
        run = cls(
            space or rebuild(saved.header["space"]),
            algorithm or rebuild(saved.header["algorithm"]),
            **{name: rebuild(saved.header[name]) for name in names} | options,
        )
        saved.restore(run._search)
        return run
