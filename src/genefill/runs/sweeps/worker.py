"""One child run of a sweep, in whichever process it was sent to."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Literal

from genefill.runs import pipeline
from genefill.runs.job import Job
from genefill.runs.sweeps.identity import Memory
from genefill.support.errors import NotApplicable, one_line
from genefill.tracking.recording import Recording
from genefill.tracking.store import OWNER, PARENT, Store, StoreError

KEY = "genefill.key"


@dataclass(frozen=True)
class Task:
    """A job with its place in a sweep. `owner` names the process that leads the sweep."""

    job: Job
    folder: Path
    parent: str
    owner: str
    sweep: str


@dataclass(frozen=True)
class Outcome:
    job: Job
    status: Literal["finished", "reused", "skipped", "failed"]
    message: str = ""
    metrics: dict[str, float] = field(default_factory=dict)


@lru_cache(maxsize=1)
def memory(sweep: str) -> Memory:
    return Memory()


@lru_cache(maxsize=1)
def _store(sweep: str, uri: str | None, experiment: str) -> Store:
    return Store(uri, experiment)


def key(fingerprint: str, job: Job) -> str:
    return f"{fingerprint[:32]}-{job.config['seed']}"


def work(task: Task) -> Outcome:
    """Raises nothing but an interruption: a failure is an outcome."""
    job = task.job
    try:
        recording = Recording(_store(task.sweep, job.uri, job.experiment))
    except StoreError as error:
        recording = Recording(error)
    try:
        result = _recorded(task, recording)
        recording.confirm(task.folder)
    except NotApplicable as reason:
        return Outcome(job, "skipped", str(reason))
    except (Exception, SystemExit) as error:
        return Outcome(job, "failed", one_line(error))
    return Outcome(job, "finished", "; ".join(result.notes), result.metrics)


def _recorded(task: Task, recording: Recording) -> pipeline.Result:
    job, remembered = task.job, memory(task.sweep)
    tags = pipeline.tags_of(job) | {PARENT: task.parent}
    _check_owner(task, recording)
    try:
        setup = remembered.set_up(job)
        problem, holdout = setup.hidden()
    except NotApplicable:
        raise
    except Exception:
        with recording.running(job.name, tags):
            recording.log(params=job.params)
            raise
    with recording.running(job.name, tags | {KEY: key(remembered.fingerprint(setup), job)}):
        result = pipeline.perform(setup, problem, holdout, recording, task.folder)
        _check_owner(task, recording)
    return result


def _check_owner(task: Task, recording: Recording) -> None:
    """A worker can outlive a killed sweep. Once another has taken over, its run would be a second copy."""
    if recording.tag_of(task.parent, OWNER) not in (task.owner, None):
        raise KeyboardInterrupt("a later command took over this sweep")
