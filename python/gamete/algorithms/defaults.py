"""What runs when the user says nothing: one design per kind of space. See docs/defaults.md."""

from __future__ import annotations

from gamete.algorithms.stage import Stage
from gamete.backends.state import Recipe
from gamete.operators.crossover import (
    SBX,
    Order,
    Uniform,
)
from gamete.operators.mutation import BitFlip, Inversion, Polynomial, RandomReset
from gamete.operators.selection import Tournament
from gamete.operators.survival import Best, Generational
from gamete.spaces import Space

# For the parts that a hand-made GA leaves out.
TEXTBOOK = {
    "bits": Recipe(Uniform(), BitFlip()),
    "symbols": Recipe(Uniform(), RandomReset()),
    "numbers": Recipe(SBX(), Polynomial()),
    "permutation": Recipe(Order(), Inversion()),
}


def adaptive(space: Space) -> list[Stage]:
    layout = space.layout
    return [Stage(20, Tournament(2), (TEXTBOOK[layout.family],), Best(distinct=True))]


def for_noise(space: Space) -> list[Stage]:
    return [Stage(100, Tournament(3), (TEXTBOOK[space.layout.family],), Generational())]
