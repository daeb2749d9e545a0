"""The genetic algorithm."""

from gamete.algorithms.ga.settings import GA

__all__ = ["GA"]
