"""Refuse work that can't fit in memory or on the disk, before it starts."""

import shutil
from pathlib import Path

import psutil

from genefill.support import cgroups
from genefill.support.errors import Refusal

ALWAYS_FITS = 1e8
"""Work that needs fewer bytes than this goes ahead without asking the system."""


class TooLarge(Refusal):
    """The work needs more memory than is free."""


def require_memory(needed: float, what: str, instead: str) -> None:
    """Refuse `what` unless `needed` bytes are free, and advise what to do `instead`."""
    if needed <= ALWAYS_FITS:
        return
    free = free_memory()
    if needed > free:
        raise TooLarge(f"{what} needs {size(needed)} of memory and {size(free)} is free; {instead}")


def require_disk(needed: float, folder: Path, instead: str) -> None:
    """The folder need not exist yet."""
    folder = folder.resolve()
    while not folder.exists():
        folder = folder.parent
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise Refusal(f"the result needs {size(needed)} and {folder} has {size(free)} free; {instead}")


def free_memory() -> float:
    """The least that the machine, the limits of a container or a cluster's job, and `ulimit -v` leave."""
    process = psutil.Process()
    limits = [psutil.virtual_memory().available, *cgroups.memory_left()]
    if hasattr(process, "rlimit"):  # Linux only
        address_limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_limit > 0:
            limits.append(address_limit - process.memory_info().vms)
    return max(min(limits), 0)


def size(count: float) -> str:
    """A number of bytes, for a message."""
    if count >= 1e9:
        return f"{count / 1e9:,.1f} GB"
    return f"{count / 1e6:.0f} MB"
