"""Holding back Ctrl-C and SIGTERM while several arrays change together."""

# `signal.signal` wraps this in conversions to enums, which cost more than a small generation.
import _signal  # type: ignore[import-not-found]
import signal
import threading
from collections.abc import Callable
from typing import Any


class Terminated(BaseException):
    """Unwinds a search on SIGTERM, so that it saves and ends its workers first."""


class Hold:
    """While `active`, a caught signal waits. A second one does not."""

    __slots__ = ("active", "catching", "waiting")

    def __init__(self) -> None:
        self.active = self.catching = False
        self.waiting: Callable[[], Any] | None = None

    def deliver(self) -> None:
        handler, self.waiting = self.waiting, None
        if handler:
            handler()


class _ByThread(threading.local):
    def __init__(self) -> None:
        self.hold = Hold()


this_thread = _ByThread()


def _terminate(number: int, frame: Any) -> None:
    raise Terminated


class CaughtSignals:
    """Within the block, Ctrl-C obeys the thread's `Hold`. With `sigterm`, so does SIGTERM, which
    then ends the process only once the block has unwound."""

    def __init__(self, sigterm: bool = False) -> None:
        self._numbers = (signal.SIGINT, signal.SIGTERM)[: 1 + sigterm]
        self._previous: dict[int, Any] = {}

    def __enter__(self) -> Hold:
        hold = self._hold = this_thread.hold
        self._was_catching, hold.catching = hold.catching, True
        if threading.current_thread() is not threading.main_thread():
            return hold
        for number in self._numbers:
            previous = _signal.getsignal(number)
            if callable(previous) or (number == signal.SIGTERM and previous == signal.SIG_DFL):
                self._previous[number] = previous
                _signal.signal(number, self._catch)
        return hold

    def _catch(self, number: int, frame: Any) -> None:
        hold = self._hold
        handler = self._previous[number] if callable(self._previous[number]) else _terminate
        if hold.active and not hold.waiting:
            hold.waiting = lambda: handler(number, frame)
        else:
            hold.waiting = None
            handler(number, frame)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._hold.catching = self._was_catching
        for number, previous in self._previous.items():
            replaced = _signal.signal(number, previous)
            if replaced != self._catch:  # The caller's code has set a handler of its own.
                _signal.signal(number, replaced)
        if isinstance(error, Terminated) and self._previous.get(signal.SIGTERM) == signal.SIG_DFL:
            signal.raise_signal(signal.SIGTERM)


class Uninterrupted:
    """Within the block, signals wait."""

    def __enter__(self) -> None:
        hold = self._hold = this_thread.hold
        self._caught = None if hold.catching else CaughtSignals()
        if self._caught:
            self._caught.__enter__()
        self._outer, hold.active = hold.active, True

    def __exit__(self, *error: object) -> None:
        if self._caught:
            self._caught.__exit__(None, None, None)
        self._hold.active = self._outer
        if not self._outer:
            self._hold.deliver()
