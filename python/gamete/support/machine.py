"""What this process may use: processors and memory."""

import contextlib
import functools
import itertools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
lazy import resource

from gamete.support.checks import whole

MAX_THREADS = 4096
_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# Needs below this are not worth reading the limits for.
_LITTLE_MEMORY = 2**26


class TooLargeError(MemoryError, ValueError):
    """A job that would need more memory than this process can have."""


def _own_cgroups(controller: str) -> list[Path]:
    """The folders of this process's cgroup and its ancestors, in version 2 and in version 1."""
    folders = [_CGROUPS, _CGROUPS / controller]
    with contextlib.suppress(OSError, ValueError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own, root = PurePosixPath(path.lstrip("/")), folders[bool(controllers)]
                folders += [root / group for group in (own, *own.parents)]
    return folders


def _limits(controller: str, *versions: tuple[str, ...]) -> Iterator[list[int]]:
    """The numbers in each set of files, from every cgroup where they set a limit."""
    for folder, names in itertools.product(set(_own_cgroups(controller)), versions):
        with contextlib.suppress(OSError, ValueError):
            numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers


@functools.cache
def _processor_quota() -> int:
    shares = _limits("cpu", ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    return min((math.ceil(quota / period) for quota, period in shares), default=MAX_THREADS)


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
    in_cgroups = _limits("memory", ("memory.max",), ("memory.limit_in_bytes",))
    limits = [2**46, *itertools.chain.from_iterable(in_cgroups)]
    if sys.platform != "win32":
        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
        with contextlib.suppress(ValueError):
            limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return min(limit for limit in limits if limit > 0)


def memory_allows(needed: int) -> bool:
    """Whether this much fits with room to spare for what is in use, and for the fitness's own."""
    return needed <= _LITTLE_MEMORY or 4 * needed <= memory_limit()


def require_memory(needed: int, what: str) -> None:
    if needed > _LITTLE_MEMORY and needed > (limit := memory_limit()):
        raise TooLargeError(
            f"{what} would need about {needed // 10**8 / 10:,} GB of memory, "
            f"and this process can have {limit / 1e9:,.1f} GB"
        )
