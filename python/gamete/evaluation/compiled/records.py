"""Compiled code has no dicts, so it sees a `Mixed` genome as a record with the same keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def records_of(batch: Mapping[str, Any]) -> np.ndarray:
    """From a dict with a column for each variable."""
    columns = {
        name: records_of(column) if isinstance(column, Mapping) else column
        for name, column in batch.items()
    }
    for name, column in columns.items():
        if hasattr(column, "mask"):
            raise TypeError(f"a compiled function cannot take {name!r}, a variable with when=")
        if column.dtype == object:
            raise TypeError(
                f"a compiled function cannot take {name!r}: the options of a Choice must be all "
                "integers, all floats, all booleans or all strings"
            )
    fields = [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
    records = np.zeros(len(next(iter(columns.values()))), np.dtype(fields, align=True))
    for name, column in columns.items():
        records[name] = column
    return records


def record_of(genome: Mapping[str, Any]) -> Any:
    """From a dict with a value for each variable."""
    return records_of(
        {
            name: np.array([record_of(value) if isinstance(value, Mapping) else value])
            for name, value in genome.items()
        }
    )[0]
