"""A problem brings its space, direction and fitness, and the settings that suit it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from gamete.algorithms import Algorithm
from gamete.checks import function
from gamete.spaces import Space
from gamete.spaces.base import Reader

if TYPE_CHECKING:
    from gamete.backends.protocol import Backend


# Checks outside the search count as generations from here on, so selection never saw their worlds.
FIRST_CHECK = 2**62


class Problem:
    """For `solve`. `settings` are keywords of `solve`, used unless the call gives its own; any
    limit in the call (generations, evaluations, seconds, patience) replaces all of these."""

    # Independent searches that make up one run, and the shape of their answers when joined.
    parts = 1
    shape: tuple[int, ...] | None = None
    # Whether the fitness returns the constraint values too, as a second result.
    returns_constraints = False

    def __init__(
        self,
        fitness: Callable[[Any], Any] | None,
        space: Space,
        direction: str = "minimize",
        **settings: Any,
    ) -> None:
        if not isinstance(self, KernelProblem):
            function("fitness", fitness)
        self.fitness, self.space, self.direction = fitness, space, direction
        self.settings: Mapping[str, Any] = settings
        # Further settings for a call that sets no limit.
        self.unlimited_settings: Mapping[str, Any] = {}

    def reader(self, backend: Backend) -> Reader:
        """From stored genomes to answers."""
        return self.space.reader(backend)

    def describe(self, score: float) -> str:
        """For the progress bar."""
        return f"best {score:.8g}"


class Occasion(NamedTuple):
    """What a noisy problem needs."""

    keys: np.ndarray  # Randomness for each group of genomes.
    generation: int


class Scorer(Protocol):
    def __call__(
        self,
        genomes: np.ndarray,
        scores: np.ndarray,
        rows: np.ndarray,
        occasion: Callable[[], Occasion],
    ) -> None:
        """Fills in the column `scores` for stored genomes, which come in equal groups, one for each
        of the state's `rows`."""


class KernelProblem(Problem):
    """A built-in problem: a kernel scores the stored genomes, with no Python call for any."""

    # False where scoring a child costs less than finding that it copies a parent.
    skips_copies = True

    def __init__(
        self, space: Space, direction: str, algorithm: Algorithm | None, **settings: Any
    ) -> None:
        super().__init__(None, space, direction, algorithm=algorithm, **settings)

    def scorer(self, backend: Backend, parts: np.ndarray) -> Scorer:
        """`parts` says which part each row of the state works on."""
        raise NotImplementedError

    def targets(self, parts: np.ndarray) -> np.ndarray:
        """For a problem in many parts, the stored genome that each of these is to match."""
        raise NotImplementedError
