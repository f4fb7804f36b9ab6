"""An MLflow experiment: open it safely, search it, and close the runs that died in it."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from genefill.support.errors import Refusal, one_line, unknown
from genefill.tracking import location

OWNER, HEARTBEAT, CAUSE = "genefill.owner", "genefill.heartbeat", "genefill.cause"
PARENT, SWEEP = "mlflow.parentRunId", "genefill.sweep"
HEARTBEAT_SECONDS = 30
SILENT_BEATS = 6
"""A sweep on another machine counts as dead when it has missed this many heartbeats."""


class StoreError(Refusal):
    """The store can't be reached, read or written."""


@contextmanager
def talking_to(uri: str) -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # MLflow passes on those of SQLAlchemy, requests and the file system
        cause = one_line(error).replace(uri, location.shown(uri))[:200]
        raise StoreError(f"can't use the MLflow store at {location.shown(uri)} ({cause})") from error


def connect(uri: str, *, create: bool) -> MlflowClient:
    file = location.database(uri)
    with talking_to(uri):
        if uri.startswith("http"):
            with suppress(requests.exceptions.SSLError):  # MLflow has its own certificate settings
                requests.get(f"{uri.rstrip('/')}/health", timeout=8)
        if file is None:
            return MlflowClient(uri)
        if not (create or file.exists()):
            raise StoreError(f"there is no MLflow store at {file}: run something first, or name another")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("ab" if create else "rb").close()  # MLflow would retry for minutes
        with _lock(file):
            client = MlflowClient(uri)
            location.follow_move(file)
        return client


def _lock(file: Path | None) -> FileLock | nullcontext[None]:
    """Processes that create the tables or an experiment at the same time crash."""
    return FileLock(f"{file}.lock") if file and os.access(file.parent, os.W_OK) else nullcontext()


class Store:
    def __init__(self, uri: str | None, experiment: str, *, create: bool = True) -> None:
        self.uri = location.resolved(uri)
        self.client = connect(self.uri, create=create)
        with talking_to(self.uri), _lock(location.database(self.uri)):
            found = self.client.get_experiment_by_name(experiment)
            if found is None and not create:
                raise unknown("experiment", experiment, [e.name for e in self.client.search_experiments()])
            found = found or self._created(experiment)
        if found.lifecycle_stage != "active":
            raise StoreError(f"the experiment {experiment!r} was deleted; set tracking.experiment to another")
        self.experiment_id: str = found.experiment_id

    def _created(self, name: str) -> Experiment:
        file = location.database(self.uri)
        kind = {"mlflow.experimentKind": "custom_model_development"}  # the dashboard then opens on the runs
        try:
            self.client.create_experiment(name, location.artifact_location(file, name) if file else None, kind)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return self.client.get_experiment_by_name(name)  # type: ignore[return-value]

    def runs(self, where: str = "") -> list[Run]:
        """All that match, newest first."""
        found: list[Run] = []
        token = None
        with talking_to(self.uri):
            while True:
                page = self.client.search_runs([self.experiment_id], where, max_results=1000, page_token=token)
                found += page
                if not (token := page.token):
                    return found

    def end(self, run_id: str, status: str, cause: str | None = None) -> None:
        with talking_to(self.uri):
            if cause:
                self.client.set_tag(run_id, CAUSE, cause[:2000])
            self.client.set_terminated(run_id, status)

    def close_orphans(self) -> None:
        """End the runs that are RUNNING though their process, or their whole sweep, is gone."""
        running = {run.info.run_id: run for run in self.runs("attributes.status = 'RUNNING'")}
        for run_id, run in running.items():
            tags = run.data.tags
            alive = _seems_alive(tags)
            if alive is None and OWNER in tags and PARENT in tags:
                alive = tags[PARENT] in running and _seems_alive(running[tags[PARENT]].data.tags)
            # It may have ended in good order since the search.
            if alive is False and self.client.get_run(run_id).info.status == "RUNNING":
                self.end(run_id, "KILLED", "its process ended without closing it")


def owner() -> str:
    return f"{_machine()} {os.getpid()} {_age_at_start(psutil.Process())}"


def _machine() -> str:
    """Containers may share a host name, and yet not see one another's processes."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{namespace.stat().st_ino if namespace.exists() else 0}"


def _age_at_start(process: psutil.Process) -> int:
    """Tells a process from a later one with its number, even if the clock has been set in between."""
    return round(process.create_time() - psutil.boot_time())


def _seems_alive(tags: dict[str, str]) -> bool | None:
    """None if there is no telling."""
    alive = is_alive(tags.get(OWNER, ""))
    if alive is None and HEARTBEAT in tags:
        return time.time() - float(tags[HEARTBEAT]) < SILENT_BEATS * HEARTBEAT_SECONDS
    return alive


def is_alive(owner: str) -> bool | None:
    """None for a process on another machine."""
    machine, _, process = owner.partition(" ")
    if machine != _machine():
        return None
    pid, started = map(int, process.split())
    try:
        found = psutil.Process(pid)
        return abs(_age_at_start(found) - started) <= 2 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
