"""Progress bars, which appear only once work has proved long."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, nullcontext
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 1.5
"""A loop shows no bar until it has run this long, so that quick fits print nothing."""

TERMINAL_REFRESH_SECONDS = 0.2
"""The time between redrawings of a sweep's bar on a terminal, which is short enough to look continuous."""

LOG_REFRESH_SECONDS = 30
"""The time between redrawings in a log file. Each one stays in the file, so they are rare."""

TICK_SECONDS = 0.5
"""A bar is redrawn this often even within one long step, so that its clock runs."""

UP_TO_A_LIMIT = "{desc}: {n} of at most {total} steps [{elapsed}, at most about {remaining} left]"
"""The line of a loop that may stop early."""


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """The items, with a bar and the time left if on a terminal.

    Give `total` if the loop runs to its end. Without it, the length of the items, if they have one, is only a limit.
    """
    if not _on_terminal():
        return items
    if total is None and isinstance(items, Sized):
        return _counted(items, desc=label, total=len(items), bar_format=UP_TO_A_LIMIT)
    return _counted(items, desc=label, total=total, unit=" steps")


def _counted[T](items: Iterable[T], **appearance: Any) -> Iterator[T]:
    with _ticking(**appearance) as counter:
        for item in items:
            yield item
            counter.update()


@contextmanager
def clock(label: str) -> Iterator[None]:
    """Show the time that the block has taken, if on a terminal. The bars of its loops appear below that."""
    with _ticking(desc=label, bar_format="{desc}: {elapsed}") if _on_terminal() else nullcontext():
        yield


@contextmanager
def _ticking(**appearance: Any) -> Iterator[tqdm]:
    stop = threading.Event()

    def tick() -> None:
        while not stop.wait(TICK_SECONDS):
            counter.update(0)

    # With no smoothing, the time left comes from the mean rate, which the ticks don't disturb.
    with tqdm(delay=QUIET_SECONDS, leave=False, miniters=0, smoothing=0, **appearance) as counter:
        ticker = threading.Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield counter
        finally:
            stop.set()
            ticker.join()


@contextmanager
def bar(label: str, total: int, done: int) -> Iterator[Callable[[], Any]]:
    """A bar for a sweep, of which `done` runs are finished already. It yields a function that counts one more."""
    interval = TERMINAL_REFRESH_SECONDS if _on_terminal() else LOG_REFRESH_SECONDS
    with tqdm(desc=label, total=total, initial=done, unit=" runs", mininterval=interval, delay=interval) as counter:
        yield counter.update


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
