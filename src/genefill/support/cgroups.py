"""The memory that Linux's control groups leave this process. Containers and Slurm set their limits there."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple


class _Layout(NamedTuple):
    """Where one version of cgroups is mounted, and its names for a group's figures.

    Attributes:
        cache: The entries of memory.stat for files' pages, which count as used but are given up on demand.
    """

    mount: str
    limit: str
    usage: str
    cache: tuple[str, ...]


VERSION_1 = _Layout(
    "sys/fs/cgroup/memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
VERSION_2 = _Layout("sys/fs/cgroup", "memory.max", "memory.current", ("active_file", "inactive_file"))


def memory_left(root: Path = Path("/")) -> list[int]:
    """The bytes left under the limit of this process's group, and under that of each group above it."""
    left = []
    for layout, group in _own_groups(root):
        # A container sees its own group as the top, so the deeper folders may not exist.
        for ancestor in (group, *group.parents):
            # A group with no limit has no such file, or has "max" in it.
            with suppress(OSError, ValueError):
                left.append(_left_in(root / layout.mount / ancestor.relative_to("/"), layout))
    return left


def _own_groups(root: Path) -> Iterator[tuple[_Layout, PurePosixPath]]:
    memberships = root / "proc/self/cgroup"
    if not memberships.exists():
        return
    for line in memberships.read_text().splitlines():
        _, controllers, group = line.split(":", maxsplit=2)
        if not controllers:
            yield VERSION_2, PurePosixPath(group)
        elif "memory" in controllers.split(","):
            yield VERSION_1, PurePosixPath(group)


def _left_in(folder: Path, layout: _Layout) -> int:
    limit = int((folder / layout.limit).read_text())
    used = 0
    # Some sandboxes show a limit and little else.
    with suppress(OSError):
        used = int((folder / layout.usage).read_text())
        statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        used -= sum(int(statistics.get(name, 0)) for name in layout.cache)
    return limit - used
