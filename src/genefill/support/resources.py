"""Refuse work that can't fit in memory or on the disk, before it starts."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from genefill.support.errors import Refusal


def require_memory(needed: float, what: str, instead: str) -> None:
    if needed > 1e8 and needed > (free := free_memory()):
        raise Refusal(f"{what} needs {size(needed)} of memory and {size(free)} is free; {instead}")


def require_disk(needed: float, folder: Path, instead: str) -> None:
    folder = next(place for place in (folder.resolve(), *folder.resolve().parents) if place.exists())
    if needed > (free := shutil.disk_usage(folder).free):
        raise Refusal(f"the result needs {size(needed)} and {folder} has {size(free)} free; {instead}")


def free_memory() -> float:
    """The least that the machine, a container's limit and `ulimit -v` leave."""
    process = psutil.Process()
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) - process.memory_info().rss)
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap - process.memory_info().vms)
    return max(min(limits), 0)


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"
