"""Hand a sweep's tasks to this process, or to one of Hydra's launchers."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from omegaconf import DictConfig

from genefill.runs.hydra.adapter import launch_numbered
from genefill.runs.sweeps.mailbox import Mailbox
from genefill.runs.sweeps.worker import Outcome, Task, work
from genefill.support.errors import Refusal

THREAD_VARIABLES = ("PJRT_NPROC", "NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
"""The environment variables that size the thread pools of XLA (the first two), OpenMP, OpenBLAS and MKL."""

LONGEST_COMPLAINT = 200
"""Characters of a launcher's error that are kept. It may hold a worker's whole traceback."""


def check_launcher(config: DictConfig, uri: str) -> None:
    if "Slurm" in config.hydra.launcher._target_ and uri.startswith("sqlite"):
        raise Refusal("SQLite isn't safe across a cluster's nodes: start `mlflow server` and set tracking.uri")


def launch(tasks: list[Task], config: DictConfig, folder: Path, on_task_end: Callable[[], Any]) -> list[Outcome]:
    """Run the tasks with the config's launcher, and return their outcomes in the same order."""
    if not tasks or config.hydra.launcher._target_.endswith("BasicLauncher"):
        return _run_in_this_process(tasks, on_task_end)

    mailbox = Mailbox(folder / ".tasks")
    mailbox.post(tasks)
    with mailbox.watching(on_task_end), _limiting_threads(_threads_per_worker(config.hydra.launcher)):
        complaints = _launch_until_settled(config, mailbox, len(tasks))

    outcomes = []
    for number, task in enumerate(tasks):
        if number in complaints:
            outcomes.append(Outcome(task.job, "failed", f"its worker ended without a result ({complaints[number]})"))
        else:
            outcomes.append(mailbox.outcome(number))
    return outcomes


def _run_in_this_process(tasks: list[Task], on_task_end: Callable[[], Any]) -> list[Outcome]:
    outcomes = []
    for task in tasks:
        outcomes.append(work(task))
        on_task_end()
    return outcomes


def _launch_until_settled(config: DictConfig, mailbox: Mailbox, task_count: int) -> dict[int, str]:
    """Launch until each task is done or lost, and return the launcher's complaint about each that was lost.

    A worker that dies takes its pool down. The tasks that had begun are then lost, and the rest are launched again.
    """
    complaints = {}
    pending = list(range(task_count))
    while pending:
        complaint = launch_numbered(config, mailbox.work_on, pending, mailbox.folder) or "it was stopped"
        unfinished = [number for number in pending if not mailbox.is_done(number)]
        lost = [number for number in unfinished if mailbox.has_begun(number)]
        if not lost:
            # No task is to blame, so launching the rest again would fail in the same way.
            lost = unfinished
        for number in lost:
            complaints[number] = complaint[:LONGEST_COMPLAINT]
        pending = [number for number in unfinished if number not in complaints]
    return complaints


def _threads_per_worker(launcher: DictConfig) -> int:
    """joblib's workers share this machine's cores, and submitit's have those that they ask for."""
    is_joblib = "n_jobs" in launcher
    if not is_joblib:
        return max(launcher.get("cpus_per_task") or 1, 1)

    if launcher.get("backend") not in (None, "loky"):
        raise Refusal("JAX can't be forked or shared between threads: leave hydra.launcher.backend at loky")
    cores = _usable_cores()
    workers = launcher.n_jobs
    if workers <= 0:
        # To joblib, -1 means every core, -2 all but one, and so on.
        workers = max(cores + 1 + workers, 1)
    return max(cores // workers, 1)


def _usable_cores() -> int:
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):  # macOS lacks it.
        return len(process.cpu_affinity())
    return os.cpu_count() or 1


@contextmanager
def _limiting_threads(threads: int) -> Iterator[None]:
    """Workers inherit the environment, and would otherwise each start a thread per core. A user's setting stays."""
    added = {name: str(threads) for name in THREAD_VARIABLES if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
