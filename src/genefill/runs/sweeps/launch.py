"""Hand a sweep's tasks to this process, or to one of Hydra's launchers."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from joblib.externals.loky import get_reusable_executor
from omegaconf import DictConfig

from genefill.runs.hydra.adapter import hydra_setting, launch_numbered, launcher_settings
from genefill.runs.sweeps import cluster
from genefill.runs.sweeps.mailbox import Mailbox, secret_variables
from genefill.runs.sweeps.worker import Outcome, Task, work
from genefill.support.errors import Refusal

THREAD_VARIABLES = ("PJRT_NPROC", "NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
"""The environment variables that size the thread pools of XLA (the first two), OpenMP, OpenBLAS and MKL."""

SHARING_A_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
"""Without this, each process takes three quarters of a GPU's memory as soon as it uses JAX."""

LONGEST_COMPLAINT = 200
"""Characters of a launcher's error that are kept. It may hold a worker's whole traceback."""


def check_launcher(config: DictConfig, uri: str) -> None:
    """Refuse the settings that can't be honoured, before anything is recorded."""
    settings = launcher_settings(config, results_folder(config))
    if cluster.is_slurm(settings) and uri.startswith("sqlite"):
        raise Refusal("SQLite isn't safe across a cluster's nodes: start `mlflow server` and set tracking.uri")
    if cluster.is_submitit(settings):
        cluster.check_settings(settings)
    _max_batch_size(config)
    hydra_setting(config, "job.env_set")


def results_folder(config: DictConfig) -> Path:
    """The folder under which each sweep makes its own."""
    return Path(str(hydra_setting(config, "sweep.dir"))).expanduser().absolute()


def launch(tasks: list[Task], config: DictConfig, folder: Path, on_task_end: Callable[[], Any]) -> list[Outcome]:
    """Run the tasks with the config's launcher, and return their outcomes in the same order."""
    if not tasks or config.hydra.launcher._target_.endswith("BasicLauncher"):
        return _run_in_this_process(tasks, on_task_end)

    settings = launcher_settings(config, folder)
    mailbox = Mailbox(folder / ".tasks")
    with _setting(_worker_variables(config, tasks)), mailbox.holding(tasks), mailbox.watching(on_task_end):
        complaints: dict[int, str] = {}
        for batch in _batches(len(tasks), config, settings):
            if cluster.is_submitit(settings):
                complaints |= cluster.run_batch(settings, mailbox, batch)
            else:
                complaints |= _launch_until_settled(config, mailbox, batch, folder)

        outcomes = []
        for number, task in enumerate(tasks):
            if mailbox.is_done(number):
                outcomes.append(mailbox.outcome(number))
            else:
                message = f"its worker ended without a result ({complaints[number]})"
                outcomes.append(Outcome(task.job, "failed", message))
    return outcomes


def _run_in_this_process(tasks: list[Task], on_task_end: Callable[[], Any]) -> list[Outcome]:
    outcomes = []
    for task in tasks:
        outcomes.append(work(task))
        on_task_end()
    return outcomes


def _batches(task_count: int, config: DictConfig, settings: cluster.Settings) -> list[list[int]]:
    """The tasks' numbers, in groups of which each is launched once the one before has ended."""
    size = _max_batch_size(config) or task_count
    if cluster.is_slurm(settings):
        size = min(size, cluster.largest_array())
    numbers = list(range(task_count))
    return [numbers[start : start + size] for start in range(0, task_count, size)]


def _max_batch_size(config: DictConfig) -> int | None:
    size = hydra_setting(config, "sweeper.max_batch_size")
    if size is None or size == -1:  # To Hydra, both mean no limit.
        return None
    if size < 1:
        raise Refusal(f"hydra.sweeper.max_batch_size must be at least 1, not {size}")
    return size


def _launch_until_settled(config: DictConfig, mailbox: Mailbox, pending: list[int], folder: Path) -> dict[int, str]:
    """Launch until each task is done or lost, and return the launcher's complaint about each that was lost.

    A worker that dies takes its pool down. The tasks that had begun are then lost, and the rest are launched again.
    """
    complaints = {}
    while pending:
        complaint = launch_numbered(config, mailbox.work_on, pending, folder) or "it was stopped"
        unfinished = [number for number in pending if not mailbox.is_done(number)]
        lost = [number for number in unfinished if mailbox.has_begun(number)]
        if not lost:
            # No task is to blame, so launching the rest again would fail in the same way.
            lost = unfinished
        for number in lost:
            complaints[number] = complaint[:LONGEST_COMPLAINT]
        pending = [number for number in unfinished if number not in complaints]
    return complaints


def _worker_variables(config: DictConfig, tasks: list[Task]) -> dict[str, str]:
    """What workers need in their environment. Threads and GPUs are shared out, unless the user has said how."""
    threads = str(_threads_per_worker(config.hydra.launcher))
    defaults = dict.fromkeys(THREAD_VARIABLES, threads) | SHARING_A_GPU
    unset = {name: value for name, value in defaults.items() if name not in os.environ}
    return unset | hydra_setting(config, "job.env_set") | secret_variables(tasks)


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
def _setting(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for the workers that start within the block."""
    # joblib keeps its workers for the next call, and those would have the environment of an earlier one.
    get_reusable_executor(reuse=True).shutdown()
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
