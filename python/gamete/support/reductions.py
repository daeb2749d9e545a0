"""Reductions of an array with an entry per run. NumPy's take a microsecond even for a single run,
and a short search has dozens of them."""

from typing import Any

import numpy as np


def lowest(values: np.ndarray) -> Any:
    return values.item() if values.size == 1 else values.min().item()


def highest(values: np.ndarray) -> Any:
    return values.item() if values.size == 1 else values.max().item()
