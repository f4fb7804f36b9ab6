"""Time a call, a command or a process of its own, and print the results as Markdown tables."""

import io
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from genefill.cli.main import main

ROOT = Path(__file__).resolve().parents[1]
# The plain transcriptions of the papers, in tests/reference, are peers too.
sys.path.append(str(ROOT / "tests"))

Row = list[str]
Case = Callable[[], Iterator[Row]]
"""A benchmark, which yields each of its rows as soon as it has been measured."""

RATIO_COLUMNS = ["what", "genefill", "peer", "its time", "ratio", "target", "holds"]
"""The headings of the rows that `faster` and `within` make."""


class Timed(NamedTuple):
    seconds: float
    result: Any


class Isolated(NamedTuple):
    result: Any
    peak_bytes: float


def once(work: Callable[[], object]) -> Timed:
    start = time.perf_counter()
    result = work()
    return Timed(time.perf_counter() - start, result)


def best(work: Callable[[], object], repeats: int = 5) -> float:
    """The least of several times, so that the first call's compilation doesn't count."""
    return min(once(work).seconds for _ in range(repeats))


def isolated(function: Callable[..., object], *arguments: object) -> Isolated:
    """The result of a call in a new process, and that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call_and_measure, function, arguments).result()


def _call_and_measure(function: Callable[..., object], arguments: tuple[object, ...]) -> Isolated:
    result = function(*arguments)
    return Isolated(result, _peak_bytes())


def _peak_bytes() -> float:
    """Linux's high-water mark is preferred, since `getrusage`'s starts from the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        for line in status.read_text().splitlines():
            if line.startswith("VmHWM"):
                kibibytes = int(line.split()[1])
                return 1024 * kibibytes
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def time_python(*arguments: object) -> float:
    """The wall time of a new Python process."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    seconds, process = once(lambda: subprocess.run(command, capture_output=True, env=environment))
    if process.returncode != 0:
        raise RuntimeError(process.stderr.decode())
    return seconds


def time_in_process(*arguments: object) -> float:
    """The time of a genefill command in this process. What it prints is dropped."""
    command = [str(argument) for argument in arguments]
    with redirect_stdout(io.StringIO()):
        seconds, status = once(lambda: main(command))
    assert status == 0, arguments
    return seconds


def duration(seconds: float) -> str:
    """Each unit is used up to where three digits would round to 1,000."""
    if seconds < 0.9995:
        return f"{1000 * seconds:.0f} ms"
    if seconds < 999:
        return f"{seconds:.3g} s"
    return f"{seconds:,.0f} s"


def gigabytes(byte_count: float) -> str:
    return f"{byte_count / 1e9:.1f} GB"


def verdict(holds: bool) -> str:
    return "yes" if holds else "**no**"


def speed(speed_up: float) -> str:
    if speed_up < 1:
        return f"{1 / speed_up:.1f}× slower"
    return f"{speed_up:.1f}× faster"


def faster(what: str, ours: float, peer: str, theirs: float, target: float | None = None, as_good: bool = True) -> Row:
    """A row for "at least `target` times as fast". It holds only if the result is `as_good` too."""
    speed_up = theirs / ours
    row = [what, duration(ours), peer, duration(theirs), speed(speed_up)]
    if target is None:
        return [*row, "", ""]
    return [*row, f"≥ {target:g}×", verdict(speed_up >= target and as_good)]


def within(what: str, ours: float, peer: str, theirs: float, limit: float) -> Row:
    """A row for "at most `limit` times as long"."""
    row = [what, duration(ours), peer, duration(theirs), f"{ours / theirs:.2f}× as long"]
    return [*row, f"≤ {limit:g}×", verdict(ours <= limit * theirs)]


def print_table(title: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    print(f"\n### {title}\n")
    _print_row(columns)
    _print_row(["---"] * len(columns))
    for row in rows:
        _print_row(row)


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
