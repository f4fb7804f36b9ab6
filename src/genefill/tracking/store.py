"""An MLflow experiment: open it safely, search it, and close the runs that died in it."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Experiment, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from genefill.support.errors import unknown
from genefill.tracking import location, processes, tag_names
from genefill.tracking.errors import ExperimentDeleted, StoreError, talking_to

SILENT_BEATS = 6
"""A sweep on another machine counts as dead when it has missed this many heartbeats. A short outage misses fewer."""

HEALTH_TIMEOUT_SECONDS = 8
"""How long a server has to answer at first. MLflow's own calls would retry for much longer."""

PAGE_SIZE = 1000
"""The runs that one search returns. It is MLflow's default."""

LONGEST_CAUSE = 2000
"""Characters of a failure's cause that are kept, which is well within MLflow's limit on a tag."""

type StoredRun = Run
"""A run as it is read back: `info` has its id, status and times, and `data` its params, metrics and tags."""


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

    def create_run(self, name: str, tags: dict[str, str]) -> str:
        """Gives the new run's id."""
        with talking_to(self.uri):
            return self.client.create_run(self.experiment_id, tags=tags, run_name=name).info.run_id

    def reopen(self, run_id: str) -> None:
        with talking_to(self.uri):
            self.client.update_run(run_id, "RUNNING")

    def log_batch(
        self, run_id: str, points: Sequence[tuple[str, float, int]], params: dict[str, str], tags: dict[str, str]
    ) -> None:
        """Each of the `points` is a metric's name, value and step."""
        now_ms = int(time.time() * 1000)
        metric_batch = [Metric(name, value, now_ms, step) for name, value, step in points]
        param_batch = [Param(name, value) for name, value in params.items()]
        tag_batch = [RunTag(name, value) for name, value in tags.items()]
        with talking_to(self.uri):
            self.client.log_batch(run_id, metric_batch, param_batch, tag_batch)

    def log_dataset(self, run_id: str, name: str, digest: str) -> None:
        inputs = [DatasetInput(Dataset(name, digest, "code", json.dumps({"tags": {}})))]
        with talking_to(self.uri):
            try:
                self.client.log_inputs(run_id, inputs)
            except MlflowException:
                # Two workers may both find the dataset new, and the second to add it fails. Now it is there.
                self.client.log_inputs(run_id, inputs)

    def tags_of(self, run_id: str) -> dict[str, str]:
        with talking_to(self.uri):
            return self.client.get_run(run_id).data.tags

    def params_of(self, run_id: str) -> dict[str, str]:
        with talking_to(self.uri):
            return self.client.get_run(run_id).data.params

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
        return silent_seconds < SILENT_BEATS * processes.HEARTBEAT_SECONDS
    return alive
