"""Warnings that point at the user's own line."""

import inspect
import warnings

# The standard library's `contextlib` may stand between two of gamete's frames.
_OWN_PACKAGES = ("gamete", "contextlib")


def warn_caller(text: str) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, stacklevel=level)
