"""Holding back Ctrl-C and SIGTERM while several arrays change together."""

from __future__ import annotations

# `signal.signal` wraps this in conversions to enums, which cost more than a small generation.
import _signal  # type: ignore[import-not-found]
import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any


class Terminated(BaseException):
    """Unwinds a search on SIGTERM, so that it saves and ends its workers first."""


class _Hold(threading.local):
    """While `active`, a caught signal waits. A second one does not."""

    active = False
    catching = False
    waiting: Callable[[], Any] | None = None

    def deliver(self) -> None:
        handler, self.waiting = self.waiting, None
        if handler:
            handler()


hold = _Hold()


def _terminate(number: int, frame: Any) -> None:
    raise Terminated


class CaughtSignals:
    """Within the block, Ctrl-C obeys `hold`. With `sigterm`, so does SIGTERM, which then ends the
    process only once the block has unwound."""

    def __init__(self, sigterm: bool = False) -> None:
        self._numbers = (signal.SIGINT, signal.SIGTERM)[: 1 + sigterm]
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> None:
        self._was_catching, hold.catching = hold.catching, True
        if threading.current_thread() is not threading.main_thread():
            return
        for number in self._numbers:
            previous = _signal.getsignal(number)
            if callable(previous) or (number == signal.SIGTERM and previous == signal.SIG_DFL):
                self._previous[number] = previous
                _signal.signal(number, self._catch)

    def _catch(self, number: int, frame: Any) -> None:
        handler = self._previous[number] if callable(self._previous[number]) else _terminate
        if hold.active and not hold.waiting:
            hold.waiting = lambda: handler(number, frame)
        else:
            hold.waiting = None
            handler(number, frame)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        hold.catching = self._was_catching
        for number, previous in self._previous.items():
            replaced = _signal.signal(number, previous)
            if replaced != self._catch:  # The caller's code has set a handler of its own.
                _signal.signal(number, replaced)
        if isinstance(error, Terminated) and self._previous.get(signal.SIGTERM) == signal.SIG_DFL:
            signal.raise_signal(signal.SIGTERM)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    with contextlib.nullcontext() if hold.catching else CaughtSignals():
        outer, hold.active = hold.active, True
        try:
            yield
        finally:
            hold.active = outer
            if not outer:
                hold.deliver()
