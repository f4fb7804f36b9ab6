"""Run a subcommand, and turn its errors into one line and an exit status. Each imports what it needs as it runs."""

import gc
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module

from genefill.cli.importing import importing_libraries
from genefill.cli.parser import build_parser, with_values_attached
from genefill.support.errors import Refusal, exit_as_failure, one_line, stopping_on_sigterm
from genefill.tracking.store_process import importing_beside

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
"""At Python's default of 700, collecting garbage among the libraries' objects takes a fifth of a short run."""

FAILED = 1
REFUSED = 2
"""The status that argparse gives bad arguments."""
INTERRUPTED = 130
"""The status that shells give a command stopped by Ctrl-C."""


def entry() -> int:
    """The start and end of the `genefill` process."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()  # so that exiting doesn't collect either
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    _escape_what_the_console_lacks()
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with stopping_on_sigterm(), exit_as_failure(), _preparing_store(options):
            with importing_libraries():
                command = import_module(f"genefill.cli.{options.command}")
            return command.main(options)
    except KeyboardInterrupt:
        print("genefill: interrupted", file=sys.stderr)
        return INTERRUPTED
    except Exception as error:
        if os.environ.get("GENEFILL_TRACEBACK"):
            raise
        message = f"genefill: {one_line(error)}"
        if not isinstance(error, Refusal | OSError):
            message += " (set GENEFILL_TRACEBACK=1 to see where)"
        print(message, file=sys.stderr)
        return REFUSED if isinstance(error, Refusal) else FAILED


def _preparing_store(options: Namespace) -> AbstractContextManager[None]:
    """`complete` always records a run, so MLflow's import can start before any other."""
    return importing_beside() if options.command == "complete" else nullcontext()


def _escape_what_the_console_lacks() -> None:
    """A pipe on Windows has no Greek letters, for one, and printing a gene's name would else end the command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _parse(arguments: Sequence[str]) -> Namespace:
    """Overrides may stand on both sides of a flag, and argparse leaves the later ones over."""
    parser = build_parser()
    options, left_over = parser.parse_known_args(with_values_attached(arguments))
    if left_over:
        if "overrides" not in options or any(word.startswith("-") for word in left_over):
            parser.error(f"unrecognized arguments: {' '.join(left_over)}")
        options.overrides += left_over
    return options
