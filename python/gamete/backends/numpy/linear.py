"""Linear algebra that sums in the kernels' fixed order. Rows are padded to a multiple of eight."""

from typing import Any

import numpy as np


def sum_rows(rows: np.ndarray) -> np.ndarray:
    """Along the first axis, strictly from first to last."""
    total: np.ndarray = rows.cumsum(axis=0)[-1] if len(rows) else np.zeros(rows.shape[1:])
    return total


def total(terms: np.ndarray) -> Any:
    """Along the last axis, through eight sums."""
    sums = terms.reshape(*terms.shape[:-1], terms.shape[-1] // 8, 8).cumsum(axis=-2)[..., -1, :]
    for half in (4, 2, 1):
        sums = sums[..., :half] + sums[..., half:]
    return sums[..., 0] + 0.0


def dot(a: np.ndarray, b: np.ndarray) -> Any:
    return total(a * b)


def add_scaled(first: np.ndarray, factors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`first`, plus each row times its factor, one after the other."""
    return sum_rows(np.concatenate([first[None], factors[:, None] * rows]))


def multiply(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The first columns of `rows`, as many as the matrix has rows, times the matrix."""
    products = np.zeros((len(rows), matrix.shape[1]))
    for column, row in zip(rows.T, matrix):
        products += column[:, None] * row
    return products


def divide_by_upper(row: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """The row that `multiply` by a triangular matrix would turn into this one."""
    solved = row.copy()
    for j, entries in enumerate(upper):
        solved[j] /= entries[j]
        solved[j + 1 :] -= solved[j] * entries[j + 1 :]
    return solved


def factorise(matrix: np.ndarray, upper: np.ndarray) -> float:
    """Writes the Cholesky factor of a matrix's upper triangle. Returns its least diagonal entry,
    or 0 if the matrix is not positive definite."""
    rest, least = matrix.copy(), 1e300
    for j in range(len(matrix)):
        if not rest[j, j] > 1e-15 * matrix[j, j]:
            return 0.0
        pivot = np.sqrt(rest[j, j])
        upper[j, j:], least = rest[j, j:] * (1 / pivot), min(least, pivot)
        rest[j + 1 :] -= upper[j, j + 1 : len(matrix), None] * upper[j]
    return least
