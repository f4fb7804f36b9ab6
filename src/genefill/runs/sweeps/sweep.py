"""Lead a sweep: find what an earlier one finished, and launch the rest."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from genefill.data.checksum import checksum
from genefill.runs import provenance
from genefill.runs.hydra.composer import Plan
from genefill.runs.job import Job, new_folder, slug
from genefill.runs.reuse import finished_runs, mark_as_reused, send_unsent
from genefill.runs.sweeps.identity import cache_for
from genefill.runs.sweeps.launch import check_launcher, launch, results_folder
from genefill.runs.sweeps.worker import STATUSES, Outcome, Status, Task
from genefill.runs.time_limit import CutShort, call_within, stop_runner
from genefill.runs.version import run_key
from genefill.support.display import listed
from genefill.support.errors import NotApplicable, Refusal
from genefill.support.progress import bar, progress
from genefill.tracking import tag_names
from genefill.tracking.processes import this_process
from genefill.tracking.recording import Recording
from genefill.tracking.store import Store, StoredRun, StoreError

MOST_NAMES_LISTED = 4
"""The solvers or datasets that the parent run's name spells out. The rest are counted, to keep the name short."""


@dataclass(frozen=True)
class Sweep:
    """A sweep that has ended.

    Attributes:
        outcomes: How each job ended, in the plan's order.
        parent: The id of its MLflow run.
        folder: Where its runs' folders are.
        store: Where its runs are recorded.
        trouble: How the store was lost on the way, if it was.
        reused: The stored runs that stand for some of its jobs, whatever their parent.
        earlier_children: The ids of the runs that its parent had before this attempt launched any.
    """

    outcomes: list[Outcome]
    parent: str
    folder: Path
    store: Store
    trouble: str = ""
    reused: list[StoredRun] = field(default_factory=list)
    earlier_children: frozenset[str] = frozenset()

    def having(self, status: Status) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]

    def stored_runs(self) -> list[StoredRun]:
        """The runs of its jobs and no others: those that it reused, and those that this attempt made."""
        children = _children(self.store, self.parent)
        return [run for run in children if run.info.run_id not in self.earlier_children] + self.reused

    def counts(self) -> dict[Status, int]:
        return {status: len(self.having(status)) for status in STATUSES}


class _Inspected(NamedTuple):
    """What setting a job up showed. One that can't be set up has neither a fingerprint nor a reason to skip it."""

    job: Job
    fingerprint: str | None = None
    reason_to_skip: str | None = None

    @property
    def key(self) -> str | None:
        return run_key(self.fingerprint, self.job) if self.fingerprint else None


def sweep(plan: Plan) -> Sweep:
    """Run the plan's jobs as the children of one MLflow run."""
    first = plan.jobs[0]
    if any(job.uri != first.uri or job.experiment != first.experiment for job in plan.jobs):
        raise Refusal("a sweep has one parent run, so tracking.uri and tracking.experiment can't be swept")
    store = Store(first.uri, first.experiment)
    check_launcher(plan.hydra, store.uri)
    store.close_orphans()
    folder = new_folder(first.experiment, "sweep", results_folder(plan.hydra))
    try:
        return _lead(plan, store, folder)
    finally:
        stop_runner()
        cache_for.cache_clear()
        # A worker that died has left its run open.
        with suppress(StoreError):
            store.close_orphans()


def _lead(plan: Plan, store: Store, folder: Path) -> Sweep:
    inspected = _inspect_all(plan.jobs, folder.name)
    # Fingerprints leave out the seed, so a sweep with more seeds carries on from one with fewer.
    identity = checksum({item.fingerprint for item in inspected if item.fingerprint})

    recording = Recording(store)
    tags = provenance.tags() | {tag_names.SWEEP: identity}
    with ExitStack() as stack:
        # Two commands that start together would both find the earlier parent free, so they take turns.
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):
            resumed_id = _earlier_parent(store, identity) if plan.resume else None
            stack.enter_context(recording.running(_parent_name(plan.jobs), tags, resumed_id))
        stack.enter_context(recording.beating())
        if recording.lost:
            raise recording.lost

        keys = {item.key for item in inspected if item.key and plan.resume}
        sent = send_unsent(store, folder.parent, keys, recording.run_id)
        finished = finished_runs(store, keys)
        mark_as_reused(store, finished)
        earlier_children = _children(store, recording.run_id) if resumed_id or sent else []

        outcomes = _settle(inspected, finished, plan, store, recording.run_id, folder)
        result = Sweep(
            outcomes,
            recording.run_id,
            folder,
            store,
            reused=list({run.info.run_id: run for run in finished.values()}.values()),
            earlier_children=frozenset(run.info.run_id for run in earlier_children),
        )
        _record_counts(result, recording)
    if recording.lost:
        return replace(result, trouble=str(recording.lost))
    return result


def _inspect_all(jobs: list[Job], sweep_id: str) -> list[_Inspected]:
    """Jobs that differ only in their seed are set up once."""
    by_setting: dict[str, _Inspected] = {}
    inspected = []
    for job in progress(jobs, "preparing", len(jobs)):
        setting = repr((job.config | {"seed": None}, job.names))
        if setting not in by_setting:
            by_setting[setting] = _inspect_within_limit(job, sweep_id)
        inspected.append(by_setting[setting]._replace(job=job))
    return inspected


def _inspect_within_limit(job: Job, sweep_id: str) -> _Inspected:
    """Loading a dataset or a plug-in can hang too."""
    try:
        return call_within(job.time_limit, _inspect, job, sweep_id)
    except CutShort:
        return _Inspected(job)


def _inspect(job: Job, sweep_id: str) -> _Inspected:
    cache = cache_for(sweep_id)
    try:
        return _Inspected(job, fingerprint=cache.fingerprint(cache.set_up(job)))
    except NotApplicable as reason:
        return _Inspected(job, reason_to_skip=str(reason))
    except Exception, SystemExit:
        # It is launched like any other job, so that it fails again where the failure is recorded.
        return _Inspected(job)


def _earlier_parent(store: Store, identity: str) -> str | None:
    """The id of the latest sweep with this identity that no other command is still leading."""
    for run in store.runs(f"tags.`{tag_names.SWEEP}` = '{identity}'"):
        if run.info.status != "RUNNING":
            return run.info.run_id
    return None


def _children(store: Store, parent_id: str) -> list[StoredRun]:
    return store.runs(f"tags.`{tag_names.PARENT}` = '{parent_id}'")


def _settle(
    inspected: list[_Inspected], finished: dict[str, StoredRun], plan: Plan, store: Store, parent_id: str, folder: Path
) -> list[Outcome]:
    """Skip, reuse or launch each job, and give the outcomes in the plan's order."""
    outcomes: dict[int, Outcome] = {}
    tasks: dict[int, Task] = {}
    for number, item in enumerate(inspected):
        outcome = _outcome_without_running(item, finished)
        if outcome:
            outcomes[number] = outcome
        else:
            tasks[number] = _task(item.job, number, store, parent_id, folder)

    with bar("runs", len(plan.jobs), len(outcomes)) as count_one:
        launched = launch(list(tasks.values()), plan.hydra, folder, count_one)
    outcomes.update(zip(tasks, launched, strict=True))
    return [outcomes[number] for number in sorted(outcomes)]


def _outcome_without_running(item: _Inspected, finished: dict[str, StoredRun]) -> Outcome | None:
    """The outcome of a job that is skipped or reused, and None for one that has to run."""
    if item.reason_to_skip is not None:
        return Outcome(item.job, "skipped", item.reason_to_skip)
    if item.key in finished:
        return Outcome(item.job, "reused", metrics=finished[item.key].data.metrics)
    return None


def _task(job: Job, number: int, store: Store, parent_id: str, sweep_folder: Path) -> Task:
    return Task(
        job=replace(job, uri=store.uri),  # The resolved address means the same in a worker's working folder.
        folder=sweep_folder / f"{number}-{slug(job.name)}",
        parent=parent_id,
        leader=this_process(),
        sweep_id=sweep_folder.name,
    )


def _record_counts(result: Sweep, recording: Recording) -> None:
    """Tag the parent with how its jobs ended. It fails if any of them did."""
    counts = result.counts()
    recording.log(tags={f"genefill.{status}": str(count) for status, count in counts.items()})
    if counts["failed"]:
        recording.end("FAILED", f"{counts['failed']} of {len(result.outcomes)} runs failed")


def _parent_name(jobs: list[Job]) -> str:
    solvers = listed((job.names["solver"] for job in jobs), MOST_NAMES_LISTED)
    datasets = listed((job.names["dataset"] for job in jobs), MOST_NAMES_LISTED)
    return f"sweep of {solvers} on {datasets}"
