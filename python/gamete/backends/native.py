"""The C++ kernels, in the build for the best instruction set that this processor has."""

from __future__ import annotations

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

from numpy import ndarray

from gamete._core.cpu import instruction_sets

if TYPE_CHECKING:
    from gamete._core import api
    from gamete.backends.layout import Layout
    from gamete.backends.state import Brood, Plan, State


@functools.cache
def _resolve(requested: str) -> str:
    supported = instruction_sets()
    if requested and requested not in supported:
        raise ValueError(
            f"GAMETE_ISA is {requested!r}, but this processor runs only {', '.join(supported)}"
        )
    return requested or supported[-1]


def instruction_set() -> str:
    return _resolve(os.environ.get("GAMETE_ISA", ""))


@functools.cache
def _module(name: str) -> Any:
    return importlib.import_module(f"gamete._core.{name}")


class NativeBackend:
    name = "native"

    def __init__(self, threads: int) -> None:
        self.threads = threads
        core = _module(instruction_set())
        if TYPE_CHECKING:
            self._core = api
        else:
            self._core = core

    def engine(self, plan: Plan, state: State, brood: Brood) -> api.Engine:
        return self._core.Engine(plan, state, brood, self.threads)

    def suits_swarm(self, plan: Plan) -> bool:
        return self._core.suits_swarm(plan)

    def swarm(self, plan: Plan, state: State, targets: ndarray, enough: float) -> api.Swarm:
        """Whole generations of tiny runs that match `targets`, each until it has `enough` bits."""
        return self._core.Swarm(plan, state, targets, enough, self.threads)

    def codec(self, layout: Layout) -> api.Codec:
        return self._core.Codec(layout, self.threads)

    def decoder(self, lengths: ndarray, low: ndarray, high: ndarray, gray: bool) -> api.Decoder:
        return self._core.Decoder(lengths, low, high, gray, self.threads)

    def select(
        self, selection: Any, scores: ndarray, maximize: bool, count: int, key: int
    ) -> ndarray:
        return self._core.select(selection, scores, maximize, count, key)

    def matches(
        self, genomes: ndarray, bits: int, targets: ndarray, target_of: ndarray, scores: ndarray
    ) -> None:
        self._core.matches(genomes, bits, targets, target_of, scores, self.threads)

    def hamming(self, genomes: ndarray, target: ndarray) -> ndarray:
        return self._core.hamming(genomes, target, self.threads)

    def fronts(self, costs: ndarray, violations: ndarray) -> ndarray:
        return self._core.fronts(costs, violations)

    def crowding(self, costs: ndarray, fronts: ndarray) -> ndarray:
        return self._core.crowding(costs, fronts)

    def robby(
        self,
        strategies: ndarray,
        rules: Any,
        key: int,
        first: int,
        sessions: int,
        per_session: bool,
    ) -> ndarray:
        return self._core.robby(strategies, rules, key, first, sessions, per_session, self.threads)
