"""Run one child of a sweep, in whichever process it was sent to."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from genefill.runs import pipeline
from genefill.runs.job import Job
from genefill.runs.sweeps.identity import cache_for
from genefill.runs.time_limit import CutShort, run_within_limit
from genefill.runs.version import run_key
from genefill.support.errors import NotApplicable, one_line
from genefill.tracking import tag_names
from genefill.tracking.recording import Recording
from genefill.tracking.store import Store, StoreError

Status = Literal["finished", "reused", "skipped", "failed"]

STATUSES: tuple[Status, ...] = get_args(Status)
"""The ways in which a job of a sweep can end, in the order in which they are printed."""


@dataclass(frozen=True)
class Task:
    """A job with its place in a sweep.

    Attributes:
        folder: Where its results are written.
        parent: The id of the sweep's MLflow run.
        leader: The process that leads the sweep, as `processes.this_process` names it.
        sweep_id: What tells this command's sweep from any other, even from one with the same parent.
    """

    job: Job
    folder: Path
    parent: str
    leader: str
    sweep_id: str


@dataclass(frozen=True)
class Outcome:
    """How a job ended. `message` has a finished run's notes, or says why the job was skipped or failed."""

    job: Job
    status: Status
    message: str = ""
    metrics: dict[str, float] = field(default_factory=dict)


def work(task: Task) -> Outcome:
    """Run and record a task. A failure is an outcome, so nothing is raised but an interruption."""
    try:
        return run_within_limit(task.job, _tags(task), _work_here, task)
    except CutShort as cause:
        return Outcome(task.job, "failed", str(cause))


def _tags(task: Task) -> dict[str, str]:
    return pipeline.tags_of(task.job) | {tag_names.PARENT: task.parent}


def _work_here(task: Task) -> Outcome:
    job = task.job
    try:
        recording = Recording(_store_for(task.sweep_id, job.uri, job.experiment))
    except StoreError as error:
        recording = Recording(error)

    try:
        result = _run_and_record(task, recording)
        recording.confirm(task.folder)
    except NotApplicable as reason:
        return Outcome(job, "skipped", str(reason))
    except (Exception, SystemExit) as error:
        return Outcome(job, "failed", one_line(error))
    return Outcome(job, "finished", "; ".join(result.notes), result.metrics)


@lru_cache(maxsize=1)
def _store_for(sweep_id: str, uri: str | None, experiment: str) -> Store:
    """A process opens the store once for each sweep. `sweep_id` is here only as a key of the cache."""
    return Store(uri, experiment)


def _run_and_record(task: Task, recording: Recording) -> pipeline.Result:
    job = task.job
    cache = cache_for(task.sweep_id)
    tags = _tags(task)
    _stop_if_taken_over(task, recording)
    try:
        setup = cache.set_up(job)
        problem, holdout = setup.hidden()
    except NotApplicable:
        raise  # A job that is skipped leaves no run.
    except Exception, SystemExit:
        # Raising inside a run leaves it FAILED with the cause, so that the report counts it.
        with recording.running(job.title, tags):
            recording.log(params=job.params)
            raise

    tags |= cache.version_tags(setup)
    tags[tag_names.KEY] = run_key(cache.fingerprint(setup), job)
    with recording.running(job.title, tags):
        result = pipeline.perform(setup, problem, holdout, recording, task.folder)
        _stop_if_taken_over(task, recording)
    return result


def _stop_if_taken_over(task: Task, recording: Recording) -> None:
    """A worker can outlive a killed sweep. Once another command has resumed it, this run would be a second copy."""
    leader = recording.tag_of(task.parent, tag_names.OWNER)
    if leader is not None and leader != task.leader:
        raise KeyboardInterrupt("a later command took over this sweep")
