"""Algorithms are frozen values that unfold, for a given task, into a schedule of stages."""

from gamete.algorithms.ga import GA, NSGA2, NSGA3
from gamete.algorithms.race import Race, Round
from gamete.algorithms.stage import Algorithm

__all__ = ["GA", "NSGA2", "NSGA3", "Algorithm", "Race", "Round"]
