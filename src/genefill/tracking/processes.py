"""Name the process that has a run open, and tell later whether it is still alive."""

import os
import socket
from pathlib import Path

import psutil

HEARTBEAT_SECONDS = 30
"""The time between a sweep's heartbeats, each of which is one write to the store."""

START_TOLERANCE_SECONDS = 2
"""How far two readings of one process's start may differ. The boot time is in whole seconds, and both are rounded."""


def this_process() -> str:
    """The machine, the process id and the process's start, with spaces between."""
    return f"{_this_machine()} {os.getpid()} {_seconds_from_boot_to_start(psutil.Process())}"


def is_alive(name: str) -> bool | None:
    """Whether the process that `this_process` named still runs. For one on another machine, the answer is None."""
    machine, _, pid_and_start = name.partition(" ")
    if machine != _this_machine():
        return None
    pid, start = map(int, pid_and_start.split())
    try:
        process = psutil.Process(pid)
        is_same_process = abs(_seconds_from_boot_to_start(process) - start) <= START_TOLERANCE_SECONDS
        return is_same_process and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _this_machine() -> str:
    """The host name and the namespace of process ids. Containers may share the first, and yet not the second."""
    namespace = Path("/proc/self/ns/pid")
    namespace_id = namespace.stat().st_ino if namespace.exists() else 0
    return f"{socket.gethostname()}/{namespace_id}"


def _seconds_from_boot_to_start(process: psutil.Process) -> int:
    """This tells a process from a later one with the same id, even if the clock has been set in between."""
    return round(process.create_time() - psutil.boot_time())
