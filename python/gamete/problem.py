"""A problem brings its space, direction and fitness, and the settings that suit it."""

from collections.abc import Callable, Mapping
from typing import Any

from gamete.call.call import Call
from gamete.evaluation.kernel import KernelFitness
from gamete.options import Options
from gamete.result import Result
from gamete.spaces import Space
from gamete.support.checks import function


class Problem:
    """A fitness with its space and direction, for `solve`.

    `settings` are keywords of `solve`, used unless the call gives its own. Any limit in the call
    (generations, evaluations, seconds or patience) replaces all of the problem's.
    """

    # What else a checkpoint must find unchanged: a built-in problem's rules or target.
    identity: Mapping[str, Any] | None = None

    def __init__(
        self,
        fitness: Callable[..., Any] | KernelFitness,
        space: Space,
        direction: str = "minimize",
        **settings: Any,
    ) -> None:
        if not isinstance(fitness, KernelFitness):
            function("fitness", fitness)
        self.fitness, self.space, self.direction = fitness, space, direction
        self.settings: Mapping[str, Any] = settings
        # Further settings for a call that sets no limit.
        self.unlimited_settings: Mapping[str, Any] = {}

    def describe(self, score: float) -> str:
        """A score, as the progress bar shows it."""
        return f"best {score:.8g}"

    def search(self, options: Options) -> Result:
        """What `solve` does once it has every keyword's value."""
        with Call(self.fitness, self.space, self.direction, options, self.identity) as call:
            return call.study(self.describe)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.direction} over {self.space!r})"


class BuiltInProblem(Problem, KernelFitness):
    """Its fitness is a kernel, which it has as its `evaluator`."""

    def __init__(self, space: Space, direction: str, **settings: Any) -> None:
        super().__init__(self, space, direction, **settings)

    def check(self, options: Options) -> None:
        if options["objectives"] != 1 or (self.settings.get("noisy") and not options["noisy"]):
            raise ValueError(f"{type(self).__name__} sets objectives and noisy itself")

    def search(self, options: Options) -> Result:
        self.check(options)
        return super().search(options)
