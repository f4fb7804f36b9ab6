"""The errors that reach users as one line, and stopping cleanly when asked to."""

import re
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class Refusal(ValueError):
    """Input that genefill won't work on. The message is one line that names the cause."""


class NotApplicable(Refusal):
    """A dataset, pattern and solver that are each fine but don't go together. Sweeps skip these."""


class ProgramFailed(Refusal):
    """Another program failed. A run keeps all that it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class Exited(RuntimeError):
    """Code that genefill called, such as a plug-in, tried to end the process."""


def unknown(what: str, name: object, known: Iterable[str]) -> Refusal:
    """The refusal of a name that isn't among `known`, with the nearest spelling or else all of them."""
    known = sorted(known)
    close_matches = get_close_matches(str(name), known, n=1)
    if close_matches:
        hint = f"did you mean {close_matches[0]!r}?"
    else:
        choices = ", ".join(known) or "(there are none)"
        hint = f"choose from: {choices}"
    return Refusal(f"unknown {what} {name!r}; {hint}")


def one_line(error: BaseException) -> str:
    """An error's message on one line, after the name of its type unless it was written for users."""
    if isinstance(error, SystemExit):
        return f"a plug-in or a library called sys.exit({error.code!r}) before the work was done"
    message = without_logins(" ".join(str(error).split()))
    if isinstance(error, Refusal | Exited):
        return message
    # Some errors have no message, and then the colon goes too.
    return f"{type(error).__name__}: {message}".rstrip(": ")


def without_logins(text: str) -> str:
    """The text, less the user name and password of any address in it."""
    return re.sub(r"://\S*@", "://", text)


@contextmanager
def exit_as_failure() -> Iterator[None]:
    """Raise an error in place of `sys.exit`, whose status of 0 would pass for success."""
    try:
        yield
    except SystemExit as request:
        raise Exited(one_line(request)) from request


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """Treat SIGTERM, from a scheduler or from `kill`, like Ctrl-C, so that runs and files are closed."""

    def stop(signal_number: int, frame: object) -> None:
        raise KeyboardInterrupt("stopped by SIGTERM")

    # Python lets only the main thread set a signal handler.
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
