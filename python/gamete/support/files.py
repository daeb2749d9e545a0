"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


def _draft_of(path: Path) -> Path:
    # A fixed name, so that the draft of a killed process is reused and never piles up.
    return path.with_name(f".{path.name}.partial")


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # The file system cannot sync.
            raise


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
            _sync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
    # The file is whole by now. Not every system lets a folder be opened and synced.
    with contextlib.suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            _sync(folder)
        finally:
            os.close(folder)
