"""Run another program, with no shell between, within a time limit, and keep what it prints."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil

MOST_OUTPUT_BYTES = 5_000_000
"""Of a longer output only the end is kept, since that is where a failure shows."""

TELLING_CHARACTERS = 200
"""How much of the output's end a one-line refusal quotes."""


class Ended(NamedTuple):
    """`status` is None if the program was stopped at its time limit. `output` has both of its streams."""

    status: int | None
    output: str

    @property
    def last_words(self) -> str:
        return " ".join(self.output.split())[-TELLING_CHARACTERS:] or "it printed nothing"


def run_program(arguments: Sequence[str], seconds: float) -> Ended:
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT)
        try:
            status: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.poll() is None:
                kill_with_descendants(process.pid)
                process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - MOST_OUTPUT_BYTES, 0))
        return Ended(status, output.read().decode(errors="replace"))


def kill_with_descendants(pid: int) -> None:
    parent = psutil.Process(pid)
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
