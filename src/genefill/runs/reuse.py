"""Find the finished runs that stand for jobs, in the store or still on disk, and send those that are on disk."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from genefill.runs.version import keys_that_serve
from genefill.tracking import tag_names, unsent
from genefill.tracking.recording import Recording

if TYPE_CHECKING:
    from genefill.tracking.store import Store, StoredRun

MOST_SEARCHES = 400
"""Each setting gets a search that fetches only its own runs. This many take as long as fetching 5,000 runs."""


def finished_runs(store: Store, keys: Collection[str]) -> dict[str, StoredRun]:
    """For each key that has one, the experiment's latest finished run that stands for it. Deleted runs don't count."""
    fingerprints = {tag_names.fingerprint_in(key) for key in keys}
    starts = fingerprints if len(fingerprints) <= MOST_SEARCHES else {""}
    latest: dict[str, StoredRun] = {}
    for start in starts:
        for run in store.runs(f"tags.`{tag_names.KEY}` LIKE '{start}%' and attributes.status = 'FINISHED'"):
            latest.setdefault(run.data.tags[tag_names.KEY], run)

    found = {}
    for key in keys:
        candidates = [latest[serving] for serving in keys_that_serve(key) if serving in latest]
        if candidates:
            found[key] = max(candidates, key=lambda run: run.info.start_time)
    return found


def mark_as_reused(store: Store, runs_by_key: Mapping[str, StoredRun]) -> None:
    """Tell a report that these are current again, as when a plug-in was edited and then put back.

    One run is marked for all the seeds of its fingerprint, since each mark is a write to the store.
    """
    one_for_each_fingerprint = {tag_names.fingerprint_in(key): run for key, run in runs_by_key.items()}
    now = str(int(time.time() * 1000))
    for run in one_for_each_fingerprint.values():
        store.set_tag(run.info.run_id, tag_names.REUSED, now)


def send_unsent(store: Store, experiment_folder: Path, keys: Collection[str], parent: str | None) -> dict[str, Path]:
    """Record the runs for these keys that a lost store never got. Returns the folder of each, by its new id."""
    sent = {}
    for path in unsent.find(experiment_folder, {serving for key in keys for serving in keys_that_serve(key)}):
        with unsent.taken(path) as kept:
            # The store may have got the whole run after all, and only its last answer been lost.
            if kept is None or finished_runs(store, [path.stem]):
                continue
            transcript, folder = kept
            recording = Recording(store)
            recording.replay(transcript, folder, parent)
            sent[recording.run_id] = folder
    return sent
