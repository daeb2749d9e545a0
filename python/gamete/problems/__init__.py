"""Built-in problems, scored by kernels on the stored genomes."""

from gamete.problems.hamming import Hamming
from gamete.problems.image import ImageCopy
from gamete.problems.robby import Robby
from gamete.problems.sines import Sines

__all__ = ["Hamming", "ImageCopy", "Robby", "Sines"]
