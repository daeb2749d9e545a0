"""Fast genetic algorithms that need no tuning."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from gamete.algorithms import GA, NSGA2, NSGA3, Race, Round
from gamete.engine.migration import Islands
from gamete.operators.crossover import (
    SBX,
    Blend,
    Differential,
    EdgeRecombination,
    InverOver,
    OnePoint,
    Order,
    PartiallyMapped,
    TwoPoint,
    Uniform,
)
from gamete.operators.mutation import (
    BitFlip,
    BitSwap,
    Gaussian,
    Insertion,
    Inversion,
    Polynomial,
    RandomReset,
    Scramble,
    Swap,
)
from gamete.operators.selection import (
    LinearRank,
    Roulette,
    StochasticUniversal,
    Tournament,
    Truncation,
)
from gamete.operators.survival import Best, Generational, OneToOne
from gamete.optimize import maximize, minimize, solve
from gamete.problem import Problem
from gamete.result import Result
from gamete.run import Run
from gamete.spaces import (
    BinaryReals,
    Bits,
    Choice,
    Integer,
    Integers,
    Mixed,
    Permutation,
    Real,
    Reals,
    Symbols,
)

if TYPE_CHECKING:
    from gamete import interop, kernels, plots, problems

__version__ = "0.1.0"
__all__ = [
    "GA",
    "NSGA2",
    "NSGA3",
    "SBX",
    "Best",
    "BinaryReals",
    "BitFlip",
    "BitSwap",
    "Bits",
    "Blend",
    "Choice",
    "Differential",
    "EdgeRecombination",
    "Gaussian",
    "Generational",
    "Insertion",
    "Integer",
    "Integers",
    "InverOver",
    "Inversion",
    "Islands",
    "LinearRank",
    "Mixed",
    "OnePoint",
    "OneToOne",
    "Order",
    "PartiallyMapped",
    "Permutation",
    "Polynomial",
    "Problem",
    "Race",
    "RandomReset",
    "Real",
    "Reals",
    "Result",
    "Roulette",
    "Round",
    "Run",
    "Scramble",
    "StochasticUniversal",
    "Swap",
    "Symbols",
    "Tournament",
    "Truncation",
    "TwoPoint",
    "Uniform",
    "interop",
    "kernels",
    "maximize",
    "minimize",
    "plots",
    "problems",
    "solve",
]


def __getattr__(name: str) -> ModuleType:
    """Submodules load on first use, to keep the import short."""
    if name in __all__:
        return importlib.import_module(f"gamete.{name}")
    raise AttributeError(f"module 'gamete' has no attribute {name!r}")
