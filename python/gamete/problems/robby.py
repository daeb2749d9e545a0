"""Robby the can-collecting robot (Mitchell, "Complexity: A Guided Tour", chapter 9)."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gamete import backends
from gamete.algorithms.base import Task
from gamete.backends.keys import seed_key, subkey
from gamete.batches import Batch, Scores
from gamete.evaluation.kernel import FIRST_CHECK, Evaluate
from gamete.problem import BuiltInProblem
from gamete.problems.robby_presets import PRESETS
from gamete.problems.strategies import STRATEGIES, parse_strategy
from gamete.support import checks
lazy from gamete.backends.numpy import robby

MAX_SIDE = 128
MAX_STEPS = 100_000
MAX_SESSIONS = 10**12
_SESSIONS_AT_ONCE = 2**17


class Rules(NamedTuple):
    """As the kernels take them."""

    rows: int
    columns: int
    steps: int
    can_threshold: int  # The probability of a can, times 2^32.
    start: int  # A cell's number, row by row; -1 for a random cell.


class Frame(NamedTuple):
    """A session after an action; `action` is None at the start."""

    cans: np.ndarray
    position: tuple[int, int]
    action: int | None
    score: float


class Robby(BuiltInProblem):
    """A strategy gives an action for each of 243 situations; its fitness is its mean score.

    The situation is 81 up + 27 down + 9 left + 3 right + here, with 0 empty, 1 can and 2 wall.
    Actions are 0 up, 1 down, 2 left, 3 right, 4 a random move, 5 pick up and 6 nothing.
    `start` is a (row, column) or "random". Unless `sessions` is given, `evaluate` plays 1,000, and
    a search as many as its `preset` says, which is "default", "classic" or "book".
    """

    def __init__(
        self,
        sessions: int | None = None,
        *,
        preset: str = "default",
        rows: int = 10,
        columns: int = 10,
        steps: int = 200,
        can_probability: float = 0.5,
        start: tuple[int, int] | str = (0, 0),
        can_reward: float = 10,
        empty_penalty: float = 1,
        wall_penalty: float = 5,
    ) -> None:
        chosen = PRESETS[checks.one_of("preset", preset, PRESETS)]
        self.sessions = (
            1000 if sessions is None else checks.whole("sessions", sessions, 1, MAX_SESSIONS)
        )
        self._schedule = chosen.sessions if sessions is None else {0: self.sessions}
        rows, columns = (
            checks.whole("rows", rows, 1, MAX_SIDE),
            checks.whole("columns", columns, 1, MAX_SIDE),
        )
        if isinstance(start, (tuple, list)) and len(start) == 2:
            cell = columns * checks.whole("start's row", start[0], 0, rows - 1)
            cell += checks.whole("start's column", start[1], 0, columns - 1)
        elif isinstance(start, str) and start == "random":
            cell = -1
        else:
            raise ValueError(f"start must be (row, column) or 'random', not {checks.shown(start)}")
        threshold = round(checks.real("can_probability", can_probability, 0, 1) * 2**32)
        self.rules = Rules(
            rows, columns, checks.whole("steps", steps, 1, MAX_STEPS), threshold, cell
        )
        self._rewards = (
            checks.real("can_reward", can_reward, -1e100, 1e100),
            -checks.real("empty_penalty", empty_penalty, 0, 1e100),
            -checks.real("wall_penalty", wall_penalty, 0, 1e100),
        )
        super().__init__(
            STRATEGIES,
            "maximize",
            algorithm=chosen.algorithm,
            generations=chosen.generations,
            noisy=True,
        )
        self.identity = {
            "preset": preset,
            "sessions": sessions and self.sessions,
            "rules": tuple(self.rules),
            "rewards": self._rewards,
        }

    def _points(self, events: np.ndarray) -> np.ndarray:
        can, empty, wall = self._rewards
        points: np.ndarray = events[..., 0] * can + events[..., 1] * empty + events[..., 2] * wall
        return points

    @staticmethod
    def _actions(strategies: Any) -> np.ndarray:
        return STRATEGIES.encode(strategies, "strategies").astype(np.uint8)

    def _one(self, strategy: Any) -> np.ndarray:
        actions = self._actions(strategy)
        if len(actions) != 1:
            raise ValueError(f"expected one strategy, not {len(actions)}")
        return actions

    @staticmethod
    def _key(seed: int | None) -> int:
        # A branch that no search takes, so that its seed gives fresh worlds here.
        return subkey(seed_key(checks.seed_or_fresh(seed)), 2**63)

    def evaluate(
        self,
        strategies: Any,
        seed: int | None = None,
        backend: str = "native",
        threads: int | None = None,
    ) -> np.ndarray:
        """Mean scores of strategies of shape (n, 243), all on the same worlds."""
        kernels = backends.load(backend, threads)
        events = kernels.robby(
            self._actions(strategies), self.rules, self._key(seed), 0, self.sessions, False
        )
        means: np.ndarray = self._points(events) / self.sessions
        return means

    def measure(
        self,
        strategy: Any,
        seed: int | None = None,
        backend: str = "native",
        threads: int | None = None,
    ) -> tuple[float, float]:
        """One strategy's mean score and its standard error, which is NaN for a single session."""
        kernels, actions, key = (
            backends.load(backend, threads),
            self._one(strategy),
            self._key(seed),
        )
        total = squares = 0.0
        for first in range(0, self.sessions, _SESSIONS_AT_ONCE):
            count = min(_SESSIONS_AT_ONCE, self.sessions - first)
            scores = self._points(kernels.robby(actions, self.rules, key, first, count, True))
            total, squares = total + float(scores.sum()), squares + float((scores**2).sum())
        mean = total / self.sessions
        if self.sessions == 1:
            return mean, math.nan
        return mean, math.sqrt(max(0, squares / self.sessions - mean**2) / (self.sessions - 1))

    def replay(self, strategy: Any, seed: int | None = None) -> Iterator[Frame]:
        """The first of the sessions that `evaluate` plays with this seed, action by action."""
        actions, worlds = self._one(strategy), robby.worlds_of(self.rules, self._key(seed), 0, 1)
        shape, score = worlds.grids.shape[1:], 0.0

        def frame(grid: np.ndarray, cell: np.ndarray, action: int | None) -> Frame:
            row, column = divmod(cell.item(), shape[1])
            return Frame(
                grid.reshape(shape)[1:-1, 1:-1] == robby.CAN, (row - 1, column - 1), action, score
            )

        yield frame(worlds.grids, worlds.starts, None)
        for step in robby.steps_of(actions, worlds):
            score += self._points(np.stack(step.events, axis=-1)).item()
            yield frame(step.grids, step.cells, step.actions.item())

    def sessions_in(self, generation: int) -> int:
        """How many sessions a search plays with each strategy of this generation."""
        return self._schedule[max(start for start in self._schedule if start <= generation)]

    def evaluator(self, task: Task, generations: np.ndarray) -> Evaluate:
        """All of a run's strategies in a generation play the same worlds, which makes their
        comparison fair. That holds across its islands, and across a race's populations."""
        unpack, keys = STRATEGIES.reader(task.backend), task.keys().tolist()

        def evaluate(batch: Batch, checks: np.ndarray | None) -> Scores:
            actions = unpack(batch.genomes, batch.rows).astype(np.uint8)
            steps = generations[batch.runs] if checks is None else FIRST_CHECK + checks
            changes = np.flatnonzero(
                (batch.runs[1:] != batch.runs[:-1]) | (steps[1:] != steps[:-1])
            )
            scores = np.empty(batch.count)
            for begin, end in itertools.pairwise([0, *(changes + 1).tolist(), batch.count]):
                step = int(steps[begin])
                key, sessions = subkey(keys[batch.runs[begin]], step), self.sessions_in(step)
                events = task.backend.robby(actions[begin:end], self.rules, key, 0, sessions, False)
                scores[begin:end] = -self._points(events) / sessions
            return Scores(scores)

        return evaluate

    @staticmethod
    def parse(text: str, encoding: str = "ours") -> np.ndarray:
        """A strategy from its 243 digits, a printed list of them, or `evolve`'s output."""
        return parse_strategy(text, encoding)
