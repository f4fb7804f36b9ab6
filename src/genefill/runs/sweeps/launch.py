"""Hand a sweep's tasks to this process, or to one of Hydra's launchers."""

import copy
import logging
import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import psutil
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, open_dict, read_write

from genefill.io.results import atomically
from genefill.runs.sweeps.worker import Outcome, Task, work
from genefill.support.errors import Refusal, one_line
from genefill.tracking.store import is_alive

_THREADS = ("PJRT_NPROC", "NPROC", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def check_launcher(config: DictConfig, uri: str) -> None:
    if "Slurm" in config.hydra.launcher._target_ and uri.startswith("sqlite"):
        raise Refusal("SQLite isn't safe across a cluster's nodes: start `mlflow server` and set tracking.uri")


def launch(tasks: list[Task], config: DictConfig, folder: Path, tick: Callable[[], Any]) -> list[Outcome]:
    """Calls `tick` as each task ends."""
    if not tasks or config.hydra.launcher._target_.endswith("BasicLauncher"):
        outcomes = []
        for task in tasks:
            outcomes.append(work(task))
            tick()
        return outcomes

    # Tasks and outcomes travel as files, so the outcomes that exist survive a launcher that gives up.
    mailbox = folder / ".tasks"
    mailbox.mkdir(parents=True)
    for number, task in enumerate(tasks):
        (mailbox / f"{number}.task").write_bytes(pickle.dumps(task))
    causes: dict[int, str] = {}
    pending = list(range(len(tasks)))
    with _watching(mailbox, tick), _divided_threads(config):
        while pending:
            cause = _launched(config, mailbox, pending)
            pending = [number for number in pending if not (mailbox / f"{number}.done").exists()]
            # A worker that dies takes its pool down. Tasks that had begun fail, and the rest go again.
            lost = [number for number in pending if (mailbox / f"{number}.begun").exists()] or pending
            causes |= dict.fromkeys(lost, f"its worker ended without a result ({cause})")
            pending = [number for number in pending if number not in causes]
    return [
        Outcome(task.job, "failed", causes[number])
        if number in causes
        else pickle.loads((mailbox / f"{number}.done").read_bytes())
        for number, task in enumerate(tasks)
    ]


def _launched(config: DictConfig, mailbox: Path, numbers: list[int]) -> str:
    """Returns the launcher's complaint, if it has one."""
    config = copy.deepcopy(config)
    with read_write(config.hydra), open_dict(config):
        config.mailbox = str(mailbox).replace("${", r"\${")
        config.hydra.mode = RunMode.MULTIRUN
        config.hydra.sweep.dir, config.hydra.sweep.subdir = config.mailbox, "."
        config.hydra.job_logging = config.hydra.hydra_logging = {"root": None}
    logging.getLogger("submitit").setLevel(logging.ERROR)
    context = HydraContext(config_loader=cast(Any, _NumberedConfigs()), callbacks=cast(Any, _NoCallbacks()))
    launcher = Plugins.instance().instantiate_launcher(context, _work_from_mailbox, config)
    try:
        launcher.launch([[f"task={number}"] for number in numbers], initial_job_idx=0)
    except Exception as error:
        return one_line(error)[:200]
    return "it was stopped"


class _NumberedConfigs:
    """Stands in for Hydra's loader. The jobs are composed already, so a worker needs only its number."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: Sequence[str]) -> DictConfig:
        config = copy.deepcopy(master_config)
        with open_dict(config):
            config.task = int(sweep_overrides[0].removeprefix("task="))
        return config


class _NoCallbacks:
    def on_job_start(self, **event: Any) -> None: ...

    def on_job_end(self, **event: Any) -> None: ...


def _work_from_mailbox(config: DictConfig) -> None:
    path = Path(config.mailbox) / f"{config.task}.task"
    task = pickle.loads(path.read_bytes())
    if is_alive(task.owner) is False:  # the sweep was killed, and its pool is working off a queue
        os._exit(1)
    path.with_suffix(".begun").touch()
    with suppress(KeyboardInterrupt), atomically(path.with_suffix(".done")) as partial:
        partial.write_bytes(pickle.dumps(work(task)))


@contextmanager
def _watching(mailbox: Path, tick: Callable[[], Any]) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        seen = 0
        while not over.wait(0.5):
            for _ in list(mailbox.glob("[0-9]*.done"))[seen:]:
                seen += 1
                tick()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()


@contextmanager
def _divided_threads(config: DictConfig) -> Iterator[None]:
    """Workers inherit the environment, and would otherwise each start a thread per core."""
    launcher = config.hydra.launcher
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1
    if "n_jobs" in launcher:
        if launcher.get("backend") not in (None, "loky"):
            raise Refusal("JAX can't be forked or shared between threads: leave hydra.launcher.backend at loky")
        threads = cores // (launcher.n_jobs if launcher.n_jobs > 0 else max(cores + 1 + launcher.n_jobs, 1))
    else:
        threads = launcher.get("cpus_per_task") or 1
    added = {name: str(max(threads, 1)) for name in _THREADS if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
