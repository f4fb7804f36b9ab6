"""An MLflow experiment: open it safely, search it, and close the runs that died in it."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException

from genefill.support.errors import Refusal, one_line, unknown
from genefill.tracking import location, processes, tag_names

HEARTBEAT_SECONDS = 30
"""The time between a sweep's heartbeats, each of which is one write to the store."""

SILENT_BEATS = 6
"""A sweep on another machine counts as dead when it has missed this many heartbeats. A short outage misses fewer."""

HEALTH_TIMEOUT_SECONDS = 8
"""How long a server has to answer at first. MLflow's own calls would retry for much longer."""

PAGE_SIZE = 1000
"""The runs that one search returns. It is MLflow's default."""

LONGEST_QUOTED_ERROR = 200
"""Characters of a store's error that a message quotes. SQLAlchemy's errors go on to give the whole statement."""

LONGEST_CAUSE = 2000
"""Characters of a failure's cause that are kept, which is well within MLflow's limit on a tag."""

type StoredRun = Run
"""A run as it is read back: `info` has its id, status and times, and `data` its params, metrics and tags."""


class StoreError(Refusal):
    """The store can't be reached, read or written."""


class ExperimentDeleted(StoreError):
    """MLflow keeps a deleted experiment's name taken until the store is purged."""


@contextmanager
def talking_to(uri: str) -> Iterator[None]:
    """Turn any error in the block into a `StoreError` that names the store and shows no password."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # MLflow passes on the errors of SQLAlchemy, requests and the file system.
        place = location.shown(uri)
        cause = location.without_secret(one_line(error), uri)[:LONGEST_QUOTED_ERROR]
        # A traceback would print the first error as it is.
        origin = None if location.has_secret(uri) else error
        raise StoreError(f"can't use the MLflow store at {place} ({cause})") from origin


def connect(uri: str, *, create: bool) -> MlflowClient:
    """A client for a resolved address. With `create`, a database that doesn't exist yet is made."""
    file = location.database(uri)
    with talking_to(uri):
        if file:
            return _open_database(uri, file, create)
        if uri.startswith("http"):
            _check_reachable(uri)
        return MlflowClient(uri)


def _open_database(uri: str, file: Path, create: bool) -> MlflowClient:
    if not create and not file.exists():
        raise StoreError(f"there is no MLflow store at {file}: run something first, or name another")
    file.parent.mkdir(parents=True, exist_ok=True)
    # A file that can't be opened fails here at once, where MLflow would retry for minutes.
    file.open("ab" if create else "rb").close()
    with _lock(file):
        client = MlflowClient(uri)
        location.follow_move(file)
    return client


def _check_reachable(uri: str) -> None:
    # MLflow has its own certificate settings, so a certificate that is rejected here may yet be accepted.
    with suppress(requests.exceptions.SSLError):
        requests.get(f"{uri.rstrip('/')}/health", timeout=HEALTH_TIMEOUT_SECONDS)


def _lock(file: Path | None) -> AbstractContextManager[Any]:
    """Processes that create a database's tables or an experiment at the same time crash, so they take turns."""
    if file and os.access(file.parent, os.W_OK):
        return FileLock(f"{file}.lock")
    return nullcontext()


class Store:
    """One experiment in an MLflow store. With `create`, the store and the experiment are made if they are missing."""

    def __init__(self, uri: str | None, experiment: str, *, create: bool = True) -> None:
        self.uri = location.resolved(uri)
        self.experiment = experiment
        self.client = connect(self.uri, create=create)
        with talking_to(self.uri), _lock(location.database(self.uri)):
            stored = self.client.get_experiment_by_name(experiment)
            if stored is None:
                if not create:
                    raise unknown("experiment", experiment, [other.name for other in self.client.search_experiments()])
                stored = self._create_experiment(experiment)
        if stored.lifecycle_stage != "active":
            raise ExperimentDeleted(f"the experiment {experiment!r} was deleted; set tracking.experiment to another")
        self.experiment_id: str = stored.experiment_id

    def runs(self, where: str = "") -> list[StoredRun]:
        """All the runs that match a filter in MLflow's search syntax, newest first."""
        runs: list[StoredRun] = []
        page_token = None
        with talking_to(self.uri):
            while True:
                page = self.client.search_runs(
                    [self.experiment_id], where, max_results=PAGE_SIZE, page_token=page_token
                )
                runs += page
                page_token = page.token
                if not page_token:
                    return runs

    def attach(self, run_id: str, path: Path, folder: str | None = None) -> None:
        """Copy a file to a run's artifacts."""
        with talking_to(self.uri):
            self.client.log_artifact(run_id, str(path), folder)

    def set_tag(self, run_id: str, key: str, value: str) -> None:
        with talking_to(self.uri):
            self.client.set_tag(run_id, key, value)

    def end(self, run_id: str, status: str, cause: str | None = None) -> None:
        with talking_to(self.uri):
            if cause:
                self.client.set_tag(run_id, tag_names.CAUSE, cause[:LONGEST_CAUSE])
            self.client.set_terminated(run_id, status)

    def close_orphans(self) -> None:
        """End the runs that are RUNNING though their process, or their whole sweep, is gone."""
        running = {run.info.run_id: run for run in self.runs("attributes.status = 'RUNNING'")}
        for run_id, run in running.items():
            # The status is read again, because the run may have ended in good order since the search.
            if _is_orphan(run, running) and self.client.get_run(run_id).info.status == "RUNNING":
                self.end(run_id, "KILLED", "its process ended without closing it")

    def _create_experiment(self, name: str) -> Experiment:
        file = location.database(self.uri)
        artifact_location = location.artifact_location(file, name) if file else None
        # This tells the dashboard that the experiment holds runs, and not traces.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        try:
            self.client.create_experiment(name, artifact_location, tags)
        except MlflowException as error:
            # A server has no lock, so another process may just have made it.
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return cast(Experiment, self.client.get_experiment_by_name(name))


def _is_orphan(run: StoredRun, running: Mapping[str, StoredRun]) -> bool:
    """Whether a RUNNING run is known to be dead. Where there is no telling, it is left alone."""
    alive = _seems_alive(run)
    if alive is not None:
        return not alive

    # A sweep's child on another machine has no heartbeat of its own, so it is judged by its parent.
    tags = run.data.tags
    if tag_names.OWNER not in tags or tag_names.PARENT not in tags:
        return False
    parent = running.get(tags[tag_names.PARENT])
    return parent is None or _seems_alive(parent) is False


def _seems_alive(run: StoredRun) -> bool | None:
    """Judge by the run's process if that is on this machine, or else by its heartbeat. None means no telling."""
    tags = run.data.tags
    alive = processes.is_alive(tags.get(tag_names.OWNER, ""))
    if alive is None and tag_names.HEARTBEAT in tags:
        silent_seconds = time.time() - float(tags[tag_names.HEARTBEAT])
        return silent_seconds < SILENT_BEATS * HEARTBEAT_SECONDS
    return alive
