"""Lead a sweep: find what an earlier one finished, and launch the rest."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from genefill.data.checksum import checksum
from genefill.runs import provenance
from genefill.runs.hydra.composer import Plan
from genefill.runs.job import Job, new_folder, slug
from genefill.runs.sweeps.identity import Memory
from genefill.runs.sweeps.launch import check_launcher, launch
from genefill.runs.sweeps.worker import KEY, Outcome, Task, key, memory
from genefill.support.errors import NotApplicable, Refusal
from genefill.support.progress import bar
from genefill.tracking.recording import Recording
from genefill.tracking.store import PARENT, SWEEP, Store, StoreError, owner


@dataclass(frozen=True)
class Sweep:
    """Each job's outcome, in the plan's order. `trouble` says if the store was lost on the way."""

    outcomes: list[Outcome]
    parent: str
    folder: Path
    trouble: str = ""

    def having(self, status: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == status]


def sweep(plan: Plan) -> Sweep:
    first = plan.jobs[0]
    if any((job.uri, job.experiment) != (first.uri, first.experiment) for job in plan.jobs):
        raise Refusal("a sweep has one parent run, so tracking.uri and tracking.experiment can't be swept")
    store = Store(first.uri, first.experiment)
    check_launcher(plan.hydra, store.uri)
    store.close_orphans()
    folder = new_folder(first.experiment, "sweep")
    try:
        return _led(plan, store, folder)
    finally:
        memory.cache_clear()
        with suppress(StoreError):
            store.close_orphans()


def _led(plan: Plan, store: Store, folder: Path) -> Sweep:
    fingerprints = [_fingerprint(job, memory(folder.name)) for job in plan.jobs]
    # Seeds are left out, so that a sweep with more of them carries on from one with fewer.
    identity = checksum({found for found in fingerprints if isinstance(found, str)})
    recording = Recording(store)
    name = f"sweep of {_listed(job.names['solver'] for job in plan.jobs)}"
    name += f" on {_listed(job.names['dataset'] for job in plan.jobs)}"
    resumed = _earlier_parent(store, identity) if plan.resume else None

    with recording.running(name, provenance.tags() | {SWEEP: identity}, resumed), recording.beating():
        if recording.lost:
            raise recording.lost
        children = store.runs(f"tags.`{PARENT}` = '{resumed}' and attributes.status = 'FINISHED'") if resumed else []
        done = {run.data.tags.get(KEY): run.data.metrics for run in children}
        outcomes, tasks = {}, {}
        for number, (job, found) in enumerate(zip(plan.jobs, fingerprints, strict=True)):
            if isinstance(found, NotApplicable):
                outcomes[number] = Outcome(job, "skipped", str(found))
            elif found and key(found, job) in done:
                outcomes[number] = Outcome(job, "reused", metrics=done[key(found, job)])
            else:
                place = folder / f"{number}-{slug(job.name)}"
                tasks[number] = Task(replace(job, uri=store.uri), place, recording.run_id, owner(), folder.name)
        with bar("runs", len(plan.jobs), len(outcomes)) as tick:
            outcomes |= zip(tasks, launch(list(tasks.values()), plan.hydra, folder, tick), strict=True)

        result = Sweep([outcomes[number] for number in sorted(outcomes)], recording.run_id, folder)
        counts = {status: len(result.having(status)) for status in ("finished", "reused", "skipped", "failed")}
        recording.log(tags={f"genefill.{status}": str(count) for status, count in counts.items()})
        if counts["failed"]:
            recording.end("FAILED", f"{counts['failed']} of {len(plan.jobs)} runs failed")
    return replace(result, trouble=str(recording.lost or ""))


def _fingerprint(job: Job, remembered: Memory) -> str | NotApplicable | None:
    """None for a job that can't be set up. It is launched like any other, to be recorded as failed."""
    try:
        return remembered.fingerprint(remembered.set_up(job))
    except NotApplicable as reason:
        return reason
    except Exception:
        return None


def _earlier_parent(store: Store, identity: str) -> str | None:
    """The latest that isn't still being led by another command."""
    parents = store.runs(f"tags.`{SWEEP}` = '{identity}'")
    return next((run.info.run_id for run in parents if run.info.status != "RUNNING"), None)


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:4]) + (f" and {len(distinct) - 4} more" if len(distinct) > 4 else "")
