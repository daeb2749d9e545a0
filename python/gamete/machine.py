"""What this process may use: processors and memory."""

from __future__ import annotations

import contextlib
import functools
import math
import os
import sys

from gamete.checks import whole

MAX_THREADS = 4096


class TooLargeError(MemoryError, ValueError):
    """A job that would need more memory than this process can have."""


def _cgroup_numbers(*paths: str) -> list[int]:
    """The numbers in these files; none where a file is absent or sets no limit."""
    found: list[int] = []
    try:
        for path in paths:
            with open(f"/sys/fs/cgroup/{path}") as file:
                found.extend(map(int, file.read().split()))
    except (OSError, ValueError):
        return []
    return found if all(number > 0 for number in found) else []


@functools.cache
def _processor_quota() -> int:
    share = _cgroup_numbers("cpu.max") or _cgroup_numbers(
        "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    )
    return math.ceil(share[0] / share[1]) if share else MAX_THREADS


def processors() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), _processor_quota())
    return os.cpu_count() or 1


def thread_count(threads: int | None) -> int:
    """The threads asked for, or all that are allowed, capped by GAMETE_THREADS."""
    count = processors() if threads is None else whole("threads", threads, 1, MAX_THREADS)
    cap = os.environ.get("GAMETE_THREADS")
    if not cap:
        return count
    if not cap.strip().isdecimal() or int(cap) < 1:
        raise ValueError(f"GAMETE_THREADS must be a positive integer, not {cap!r}")
    return min(count, int(cap))


def memory_limit() -> int:
    limits = [
        2**46,
        *_cgroup_numbers("memory.max"),
        *_cgroup_numbers("memory/memory.limit_in_bytes"),
    ]
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        with contextlib.suppress(ValueError):
            limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limit for limit in limits if limit > 0)


def require_memory(needed: int, what: str) -> None:
    if needed > 2**26 and needed > (limit := memory_limit()):
        raise TooLargeError(
            f"{what} would need about {needed // 10**8 / 10:,} GB of memory, "
            f"and this process can have {limit / 1e9:,.1f} GB"
        )
