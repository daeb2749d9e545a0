"""Spaces own representation: what is stored, and what the fitness function sees."""

from gamete.spaces.base import Space
from gamete.spaces.binary_reals import BinaryReals
from gamete.spaces.discrete import Bits, Permutation, Subset, Symbols
from gamete.spaces.mixed import Mixed
from gamete.spaces.numeric import Integers, Reals
from gamete.spaces.variables import Choice, Integer, Real

__all__ = [
    "BinaryReals",
    "Bits",
    "Choice",
    "Integer",
    "Integers",
    "Mixed",
    "Permutation",
    "Real",
    "Reals",
    "Space",
    "Subset",
    "Symbols",
]
