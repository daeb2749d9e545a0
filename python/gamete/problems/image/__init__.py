"""Copying a picture, with a genetic algorithm for every pixel."""

from gamete.problems.image.copying import ImageCopy

__all__ = ["ImageCopy"]
