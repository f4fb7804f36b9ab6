"""Progress bars, which appear only once work has proved long."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 1.5
"""A loop shows no bar until it has run this long, so that quick fits print nothing."""

TERMINAL_REFRESH_SECONDS = 0.2
"""The time between redrawings of a sweep's bar on a terminal, which is short enough to look continuous."""

LOG_REFRESH_SECONDS = 30
"""The time between redrawings in a log file. Each one stays in the file, so they are rare."""


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar if on a terminal. Most loops stop well short of their limit, so `total` is optional."""
    if not _on_terminal():
        return items
    # tqdm would take a sequence's length as the total, and `iter` hides that length.
    return tqdm(iter(items), desc=label, total=total, unit=" steps", delay=QUIET_SECONDS, leave=False)


@contextmanager
def bar(label: str, total: int, done: int) -> Iterator[Callable[[], Any]]:
    """A bar for a sweep, of which `done` runs are finished already. It yields a function that counts one more."""
    interval = TERMINAL_REFRESH_SECONDS if _on_terminal() else LOG_REFRESH_SECONDS
    with tqdm(desc=label, total=total, initial=done, unit=" runs", mininterval=interval, delay=interval) as counter:
        yield counter.update


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
