"""What all ways of running tasks elsewhere share."""

import contextlib
import pickle
import threading
import traceback
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from gamete.evaluation.reading import error_text


class Lost(NamedTuple):
    """In place of a reply, from a worker that died or ran out of time."""

    text: str
    timed_out: bool = False


class Reply:
    """What a task gave: a value, an error, or both if the error came midway. It survives pickling
    whatever the user's code has put in it."""

    def __init__(self, value: Any = None, error: BaseException | None = None) -> None:
        self.value, self.error = value, error

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            value, error = _dumped(self.value), self.error
        except Exception as cause:
            value, error = pickle.dumps(None), TypeError(f"a Score cannot be sent back: {cause}")
        if error is None:
            return _unpacked, (value, None, "")
        return _unpacked, (value, _packed(error), "".join(traceback.format_exception(error)))


def _dumped(value: Any) -> bytes:
    """Plain pickle is quicker, but only names a class of `__main__`, which the caller may lack."""
    if not cloudpickle.list_registry_pickle_by_value():
        with contextlib.suppress(Exception):
            if b"main__" not in (data := pickle.dumps(value)):
                return data
    return bytes(cloudpickle.dumps(value))


def _bare(
    kind: type[BaseException], arguments: tuple[Any, ...], fields: dict[str, Any]
) -> BaseException:
    error = kind.__new__(kind)
    error.args = arguments
    vars(error).update(fields)
    return error


def _packed(error: BaseException) -> bytes:
    """The error as it is, or without its constructor and fields, or at least its text."""
    notes = {"__notes__": getattr(error, "__notes__", [])}
    for form in ((type(error), error.args, vars(error)), (type(error), (str(error),), notes)):
        for recipe in ((lambda same: same, (error,)), (_bare, form)):
            with contextlib.suppress(Exception):
                data: bytes = cloudpickle.dumps(recipe)
                make, arguments = pickle.loads(data)
                if error_text(make(*arguments)) == error_text(error):
                    return data
    return pickle.dumps((_bare, (RuntimeError, (error_text(error),), notes)))


def _unpacked(value: bytes, packed: bytes | None, trace: str) -> Reply:
    if packed is None:
        return Reply(pickle.loads(value))
    try:
        make, arguments = pickle.loads(packed)
        error = make(*arguments)
    except Exception:  # Its class is in a module that only the worker has.
        error = RuntimeError(trace)
    error.__cause__ = RuntimeError(f"on the worker:\n{trace}")
    return Reply(pickle.loads(value), error)


# Each thread's own copies of the last few residents, by name.
_opened = threading.local()
_MOST_OPENED = 4


class Resident:
    """What every task of a call needs, the fitness above all. It is pickled once, and only if it
    leaves the process. Each thread that receives it opens it once and keeps it, so a fitness with
    a state of its own neither shares that state nor starts it anew."""

    def __init__(self, contents: Any, name: str = "", data: bytes = b"") -> None:
        self._contents, self._name, self._data = contents, name or uuid.uuid4().hex, data

    def pickled(self) -> bytes:
        if not self._data:
            try:
                self._data = cloudpickle.dumps(self._contents)
            except Exception as error:
                raise TypeError(
                    f"the fitness cannot be sent to another process: {error}"
                ) from error
        return self._data

    def __reduce__(self) -> tuple[Any, ...]:
        return Resident, (None, self._name, self.pickled())

    def open(self) -> Any:
        if self._contents is not None:
            return self._contents
        kept = vars(_opened)
        if self._name not in kept:
            for name in list(kept)[: 1 - _MOST_OPENED]:
                del kept[name]
            kept[self._name] = pickle.loads(self._data)
        return kept[self._name]

    def __call__(self, call: bytes) -> Reply:
        try:
            _, function, arguments = pickle.loads(call)
            reply: Reply = function(self.open(), *arguments)
        except Exception as error:
            return Reply(None, error)
        return reply


def call_of(ticket: int, function: Callable[..., Reply], *arguments: Any) -> bytes:
    """A task as bytes, which no scheduler can take apart. The ticket makes each unique."""
    return pickle.dumps((ticket, function, arguments))


class Pool:
    """Runs calls of a `Resident`. The `Reply` or `Lost` of each comes back by its ticket."""

    size: int
    # Work that is shorter than this costs more to hand out than it gains in balance.
    chunk_seconds = 0.02

    def submit(self, calls: dict[int, bytes]) -> None:
        raise NotImplementedError

    def wait(self, seconds: float) -> list[tuple[int, Reply | Lost]]:
        """What has ended; nothing if none does within the time."""
        raise NotImplementedError

    def withdraw(self) -> list[int]:
        """Cancels the calls that have not begun, and returns their tickets."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Gives up every call."""
        self.withdraw()

    def close(self) -> None:
        self.abandon()
