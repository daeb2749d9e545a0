"""Writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def _draft_of(path: Path) -> Path:
    # A fixed name, so that the draft of a killed process is reused and never piles up.
    return path.with_name(f".{path.name}.partial")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fails now, before any work, if `replacing` would fail later."""
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError(f"cannot write {path}: it is not a writable file")
    try:
        _draft_of(target).touch()
        _draft_of(target).unlink()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, durably, once the block has ended well."""
    target = Path(path).resolve()
    draft = _draft_of(target)
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "x+b") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    if sys.platform != "win32":
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
