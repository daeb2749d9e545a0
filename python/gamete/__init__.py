"""Fast genetic algorithms that need no tuning."""

from gamete.algorithms.auto import Auto
from gamete.algorithms.base import Algorithm, Optimizer, Task
from gamete.algorithms.cmaes import CMAES
from gamete.algorithms.ga import GA
from gamete.algorithms.islands import Islands
from gamete.algorithms.linkage import LinkageGA
from gamete.algorithms.nsga import NSGA2, NSGA3
from gamete.algorithms.race import Race, Round
from gamete.api import maximize, minimize, solve
from gamete.batches import Batch, Population, Scores
from gamete.evaluation.answers import Score
from gamete.evaluation.compiled import compiled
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
    Subset,
    Symbols,
)
lazy from gamete import interop, kernels, plots, problems

__version__ = "0.2.0"
__all__ = [
    "CMAES",
    "GA",
    "NSGA2",
    "NSGA3",
    "SBX",
    "Algorithm",
    "Auto",
    "Batch",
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
    "LinkageGA",
    "Mixed",
    "OnePoint",
    "OneToOne",
    "Optimizer",
    "Order",
    "PartiallyMapped",
    "Permutation",
    "Polynomial",
    "Population",
    "Problem",
    "Race",
    "RandomReset",
    "Real",
    "Reals",
    "Result",
    "Roulette",
    "Round",
    "Run",
    "Score",
    "Scores",
    "Scramble",
    "StochasticUniversal",
    "Subset",
    "Swap",
    "Symbols",
    "Task",
    "Tournament",
    "Truncation",
    "TwoPoint",
    "Uniform",
    "compiled",
    "interop",
    "kernels",
    "maximize",
    "minimize",
    "plots",
    "problems",
    "solve",
]


def __dir__() -> list[str]:
    return sorted(__all__)
