"""Warnings that point at the user's own line."""

from __future__ import annotations

import traceback
import warnings


def warn_caller(text: str) -> None:
    inside = [
        frame.f_globals.get("__name__", "").startswith("gamete.")
        for frame, _ in traceback.walk_stack(None)
    ]
    warnings.warn(text, stacklevel=[*inside, False].index(False) + 2)
