"""The errors that reach users as one line."""

import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class Refusal(ValueError):
    """Input that genefill won't work on. The message is one line that names the cause."""


class NotApplicable(Refusal):
    """A dataset, pattern and solver that are each fine but don't go together. Sweeps skip these."""


def unknown(what: str, name: object, known: Iterable[str]) -> Refusal:
    """The refusal of a name that isn't among `known`, with the nearest spelling or else all of them."""
    known = sorted(known)
    near = get_close_matches(str(name), known, n=1)
    hint = f"did you mean {near[0]!r}?" if near else f"choose from: {', '.join(known) or '(there are none)'}"
    return Refusal(f"unknown {what} {name!r}; {hint}")


def one_line(error: BaseException) -> str:
    """An error's message on one line, behind its type unless it was written for users."""
    message = " ".join(str(error).split())
    return message if isinstance(error, Refusal) else f"{type(error).__name__}: {message}".rstrip(": ")


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """A scheduler's or `kill`'s request to stop unwinds like Ctrl-C, so that runs and files are closed."""

    def stop(number: int, frame: object) -> None:
        raise KeyboardInterrupt("stopped by SIGTERM")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
