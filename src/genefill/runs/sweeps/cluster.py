"""Send a sweep's tasks through submitit, and follow each job to its own end.

Hydra's launcher for submitit gives up at the first job that dies, while the others run on, and keeps no handle by
which to wait for them or cancel them. So its settings are read here, and given to submitit directly.
"""

import logging
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from genefill.runs.sweeps.mailbox import POLL_SECONDS, Mailbox
from genefill.support.errors import Refusal, one_line

DEFAULT_MAX_ARRAY_SIZE = 1001
"""Slurm's default, which is assumed if `scontrol` doesn't say."""

SCONTROL_TIMEOUT_SECONDS = 60
"""A busy controller is slow to answer, and one that is down never does."""

CANCEL_SECONDS = 10
"""How long cancelled jobs are given to end. The runs of those that have ended can then be closed."""

SHARED_SETTINGS = (
    "timeout_min",
    "cpus_per_task",
    "gpus_per_node",
    "tasks_per_node",
    "mem_gb",
    "nodes",
    "name",
    "stderr_to_stdout",
)
"""The settings that submitit takes under the same name for every executor. The rest get the executor's prefix."""

Settings = dict[str, Any]
"""What is under `hydra.launcher`."""


def is_submitit(settings: Settings) -> bool:
    return settings["_target_"].startswith("hydra_plugins.hydra_submitit_launcher.")


def is_slurm(settings: Settings) -> bool:
    return "Slurm" in settings["_target_"]


def check_settings(settings: Settings) -> None:
    for key in ("nodes", "tasks_per_node"):
        if settings[key] != 1:
            raise Refusal(f"each run is one process, and more would repeat it: leave hydra.launcher.{key} at 1")
    if settings.get("max_num_timeout"):
        raise Refusal(
            "a run can't carry on after Slurm's time is up: leave hydra.launcher.max_num_timeout at 0, "
            "and raise hydra.launcher.timeout_min"
        )


def largest_array() -> int:
    """The most jobs that this cluster takes in one array."""
    try:
        command = ["scontrol", "show", "config"]
        config = subprocess.run(command, capture_output=True, text=True, timeout=SCONTROL_TIMEOUT_SECONDS).stdout
    except OSError, subprocess.TimeoutExpired:
        config = ""
    limits = [int(limit) for limit in re.findall(r"\b(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)", config)]
    # A cluster that allows no arrays has a limit of 0, and submitit sends a lone job without one.
    return max(min(limits, default=DEFAULT_MAX_ARRAY_SIZE), 1)


def run_batch(settings: Settings, mailbox: Mailbox, numbers: list[int]) -> dict[int, str]:
    """Submit each task once, wait for them all, and return what is known of each that left no outcome."""
    try:
        jobs = _executor(settings).map_array(mailbox.work_on, numbers)
    except Exception as error:
        return dict.fromkeys(numbers, f"it could not be submitted: {one_line(error)}")

    unfinished = jobs
    try:
        while unfinished := [job for job in unfinished if not job.done()]:
            time.sleep(POLL_SECONDS)
    except BaseException:
        _cancel(settings, unfinished)
        raise
    return {
        number: f"job {job.job_id} {_where_its_log_is(job)}"
        for number, job in zip(numbers, jobs, strict=True)
        if not mailbox.is_done(number)
    }


def _executor(settings: Settings) -> Any:
    import submitit

    logging.getLogger("submitit").setLevel(logging.ERROR)
    cluster = "slurm" if is_slurm(settings) else "local"
    parameters = {
        key if key in SHARED_SETTINGS else f"{cluster}_{key}": value
        for key, value in settings.items()
        if key not in ("_target_", "submitit_folder", "max_num_timeout")
    }
    executor = submitit.AutoExecutor(settings["submitit_folder"], cluster)
    executor.update_parameters(**parameters)
    return executor


def _cancel(settings: Settings, jobs: list[Any]) -> None:
    if is_slurm(settings):
        # An array's jobs are named ARRAY_INDEX, and one call cancels them all.
        arrays = {job.job_id.partition("_")[0] for job in jobs}
        with suppress(OSError):
            subprocess.run(["scancel", *arrays])
    else:
        for job in jobs:
            job.cancel(check=False)

    deadline = time.monotonic() + CANCEL_SECONDS
    while jobs and time.monotonic() < deadline:
        # Asking about one job brings the states of them all up to date.
        jobs[0].get_info(mode="force")
        jobs = [job for job in jobs if not job.done()]
        time.sleep(POLL_SECONDS)


def _where_its_log_is(job: Any) -> str:
    logs: list[Path] = [path for path in (job.paths.stderr, job.paths.stdout) if path.exists()]
    if not logs:
        return f"is {job.state} and left no log"
    return f"has its log in {logs[0]}"
