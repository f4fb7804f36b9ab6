"""Clocks, processes and tables."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))  # the plain transcriptions of the papers are peers too

CAP_SECONDS = 120
RATIO_COLUMNS = ["what", "genefill", "peer", "its time", "ratio", "target", "holds"]


def once(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(work: Callable[[], object], repeats: int = 5) -> float:
    """The least of several times, so the first one's compilation doesn't count."""
    return min(once(work)[0] for _ in range(repeats))


def isolated(function: Callable[..., object], *arguments: object) -> tuple[object, float]:
    """The result of a call in a new process, and that process's peak memory in bytes."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, arguments).result()


def _measured(function, arguments):
    return function(*arguments), peak_memory()


def peak_memory(process: int | str = "self") -> float:
    """Linux's high-water mark. Unlike `getrusage`'s, it doesn't start from the parent's."""
    status = Path(f"/proc/{process}/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 1024 * sum(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith("VmHWM"))


def command(*arguments: object) -> float:
    """The wall time of a Python process."""
    environment = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    seconds, done = once(
        lambda: subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, env=environment)
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    return seconds


def duration(seconds: float) -> str:
    return (
        f"{1000 * seconds:.0f} ms" if seconds < 0.9995 else f"{seconds:.3g} s" if seconds < 999 else f"{seconds:,.0f} s"
    )


def gigabytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB"


def faster(what: str, ours: float, peer: str, theirs: float, target: float | None, as_good: bool = True) -> list[str]:
    """A row for "at least `target` times as fast". It holds only if the result is `as_good` too."""
    verdict = [f"≥ {target:g}×", "yes" if theirs / ours >= target and as_good else "**no**"] if target else ["", ""]
    return [what, duration(ours), peer, duration(theirs), f"{theirs / ours:.1f}× faster", *verdict]


def within(what: str, ours: float, peer: str, theirs: float, limit: float) -> list[str]:
    """A row for "at most `limit` times as long"."""
    holds = "yes" if ours <= limit * theirs else "**no**"
    return [what, duration(ours), peer, duration(theirs), f"{ours / theirs:.2f}× as long", f"≤ {limit:g}×", holds]


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
