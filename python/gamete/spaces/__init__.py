"""Spaces own representation: what is stored, and what the fitness function sees."""

from gamete.spaces.base import Space
from gamete.spaces.binary_reals import BinaryReals
from gamete.spaces.discrete import Bits, Permutation, Symbols
from gamete.spaces.mixed import Choice, Integer, Mixed, Real
from gamete.spaces.numeric import Integers, Reals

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
    "Symbols",
]
