"""How many cores there are to work with."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores() -> int:
    """The cores that this process may run on, less any that a container's quota takes away."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [quota for cgroup in _cgroups() if (quota := _quota(cgroup))]
    return min([cores, *quotas])


def _cgroups() -> Iterator[Path]:
    """The folders of this process's cgroup and of each one above it, since all their quotas apply.

    In a container the top folder is often its own cgroup, and those below don't exist.
    """
    try:
        memberships = Path("/proc/self/cgroup").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):  # version 2 names none
            top = Path("/sys/fs/cgroup/cpu" if controllers else "/sys/fs/cgroup")
            own = PurePosixPath(path.lstrip("/"))
            yield from (top / group for group in (own, *own.parents))


def _quota(cgroup: Path) -> int | None:
    """A cgroup's quota in whole cores, or None if it has none."""
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # the other version, or the quota is "max"
            quota, period = map(int, " ".join((cgroup / file).read_text(encoding="ascii") for file in files).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None
