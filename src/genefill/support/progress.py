"""Progress bars, which appear only once work has proved long."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """On a terminal only. Most loops stop well short of their limit, so by default there is no total."""
    if not _on_terminal():
        return items
    return tqdm(iter(items), label, total, unit=" steps", delay=1.5, leave=False)


@contextmanager
def bar(label: str, total: int, done: int) -> Iterator[Callable[[], Any]]:
    """Gives a function that counts one more. A log file gets a line now and then."""
    pause = 0.2 if _on_terminal() else 30
    with tqdm(desc=label, total=total, initial=done, unit=" runs", mininterval=pause, delay=pause) as shown:
        yield shown.update


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
