"""An experiment's runs as one table, with those left out that would make a comparison false."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from genefill.report.labels import CHECKSUM, CONDITION, SETTING, parameters_of, settings_of
from genefill.support.display import listed
from genefill.support.errors import Refusal
from genefill.tracking import tag_names

if TYPE_CHECKING:
    from genefill.tracking.store import StoredRun

UNRECORDED = "unrecorded "
"""Starts the version of a stored run that has no checksum of its code and priors, but only a commit."""


@dataclass(frozen=True)
class RunTable:
    """The runs that count. The three frames have the same index, and a row for each run.

    Attributes:
        labels: The columns dataset, pattern, fraction, solver, seed, status and run_id.
        params: A column of text for each parameter and tuned value.
        metrics: A column for each metric. A run that didn't finish has NaN throughout.
        notes: Sentences on the runs that were left out, or that a reader should know more of.
    """

    labels: pd.DataFrame
    params: pd.DataFrame
    metrics: pd.DataFrame
    notes: list[str]

    def tidy(self) -> pd.DataFrame:
        """All three frames as one, with numbers as numbers."""
        params = self.params.drop(columns=["seed", CHECKSUM]).dropna(axis="columns", how="all")
        labels = self.labels.assign(seed=_typed(self.labels.seed))
        metrics = self.metrics.rename(columns={name: f"metrics.{name}" for name in labels})
        return pd.concat([labels, params.apply(_typed), metrics], axis="columns").reset_index(drop=True)


def tabulate(runs: Iterable[StoredRun]) -> RunTable:
    """The latest run of each setting and seed, and only of the setting's latest version, so that none is pooled."""
    children = [run for run in runs if "genefill.solver" in run.data.tags]  # A sweep's own run has no solver.
    ended = _in_order_of_use([run for run in children if run.info.status != "RUNNING"])
    if not ended:
        raise Refusal("the experiment has no run that has ended")
    tags = pd.DataFrame([run.data.tags for run in ended])
    params = parameters_of(ended, tags)
    labels = settings_of(params).assign(
        seed=params.seed, status=[run.info.status for run in ended], run_id=[run.info.run_id for run in ended]
    )
    metrics = pd.DataFrame([run.data.metrics for run in ended], dtype=float)
    metrics = metrics.drop(columns="objective", errors="ignore")  # It is a curve, and not a score.
    metrics = metrics.where(labels.status == "FINISHED", axis=0)

    every_run = labels.assign(version=[_version(run) for run in ended], mask=tags.get(tag_names.MASK))
    outdated = _differs_from_latest(every_run, "version", SETTING)
    outdated |= _differs_from_latest(every_run, "mask", [*CONDITION, "seed"])
    for truth in tags.columns[tags.columns.str.startswith(tag_names.TRUTH)]:
        outdated |= _differs_from_latest(every_run.assign(truth=tags[truth]), "truth", CONDITION)
    counted = _latest_of_repeats(every_run[~outdated])

    notes = _notes_on_left_out(every_run[outdated], (~outdated).sum() - len(counted), len(children) - len(ended))
    notes += _notes_on_counted(counted.assign(code=tags.get(tag_names.CODE), converged=metrics.get("converged")))
    notes += _notes_on_mixed_versions(counted, tags)
    return RunTable(labels.loc[counted.index], params.loc[counted.index], metrics.loc[counted.index], notes)


def _in_order_of_use(runs: list[StoredRun]) -> list[StoredRun]:
    """Oldest first. When a sweep reuses a setting's runs, they count as new."""
    reused_at: dict[str | None, int] = {}
    for run in runs:
        if tag_names.REUSED in run.data.tags:
            fingerprint = _fingerprint(run)
            reused_at[fingerprint] = max(reused_at.get(fingerprint, 0), int(run.data.tags[tag_names.REUSED]))

    def last_use(run: StoredRun) -> int:
        return max(run.info.start_time, reused_at.get(_fingerprint(run), 0))

    return sorted(runs, key=lambda run: (last_use(run), run.info.start_time))


def _fingerprint(run: StoredRun) -> str | None:
    key = run.data.tags.get(tag_names.KEY)
    return None if key is None else tag_names.fingerprint_in(key)


def _version(run: StoredRun) -> str | None:
    """What stands for a run's code and priors. It is None if the run failed before they were loaded.

    Runs from genefill 0.1.0 have no version. In a sweep their key covers the same, and otherwise their commit must do.
    """
    tags = run.data.tags
    if tag_names.VERSION in tags:
        return tags[tag_names.VERSION]
    if tag_names.KEY in tags:
        return _fingerprint(run)
    if run.info.status == "FINISHED":
        return f"{UNRECORDED}{tags.get('mlflow.source.git.commit')} {tags.get('genefill.versions')}"
    return None


def _differs_from_latest(runs: pd.DataFrame, column: str, within: list[str]) -> pd.Series:
    """Which runs have another value than the last of their group, where both are known. Interrupted runs set none."""
    values = runs[column].where(runs.status != "KILLED")
    latest = values.groupby([runs[label] for label in within], dropna=False).transform("last")
    return runs[column].notna() & latest.notna() & (runs[column] != latest)


def _latest_of_repeats(runs: pd.DataFrame) -> pd.DataFrame:
    """The one run that counts for each setting and seed, of runs that are given oldest first.

    An interrupted run says nothing of its solver, so it counts only if no repeat of it ran to its end.
    """
    interrupted_first = runs.sort_values("status", key=lambda status: status != "KILLED", kind="stable")
    return interrupted_first.drop_duplicates([*SETTING, "seed"], keep="last").sort_index()


def _notes_on_left_out(outdated: pd.DataFrame, repeats: int, running: int) -> list[str]:
    notes = []
    if len(outdated):
        notes.append(
            f"Set aside: {count_of_runs(len(outdated))} of {listed(outdated.solver)}, made with other code, libraries, "
            "priors, truths or masks than the latest."
        )
    if repeats:
        notes.append(f"Left out: {count_of_runs(repeats)} that a later run of the same setting and seed repeats.")
    if running:
        notes.append(f"Left out: {count_of_runs(running)} still running.")
    return notes


def _notes_on_counted(runs: pd.DataFrame) -> list[str]:
    notes = []
    unfinished = runs[runs.status != "FINISHED"]
    if len(unfinished):
        solvers = listed(unfinished.solver)
        notes.append(f"Left out of the means: {count_of_runs(len(unfinished))} of {solvers} that didn't finish.")
    unconverged = runs[runs.converged == 0]
    if len(unconverged):
        solvers = listed(unconverged.solver)
        notes.append(f"Counted: {count_of_runs(len(unconverged))} of {solvers} that didn't converge.")

    finished = runs.fillna({"code": UNRECORDED}).query("status == 'FINISHED'")
    # A dataset's own plug-ins and configs count as code, so only runs on one dataset can be expected to agree.
    code_versions = finished.groupby(["solver", "dataset"]).code.nunique().groupby("solver").max()
    if (code_versions > 1).any():
        solvers = listed(code_versions.index[code_versions > 1])
        notes.append(f"The rows of {solvers} come from more than one version of the code.")
    unrecorded = runs[runs.version.map(lambda version: str(version).startswith(UNRECORDED))]
    pooled = unrecorded[unrecorded.duplicated(SETTING, keep=False)]
    if len(pooled):
        notes.append(f"Pooled by commit alone: {count_of_runs(len(pooled))} with no checksum of their code and priors.")
    return notes


def _notes_on_mixed_versions(runs: pd.DataFrame, tags: pd.DataFrame) -> list[str]:
    origins = tags.reindex(index=runs.index, columns=["mlflow.source.git.commit", "genefill.versions"])
    if (origins.groupby([runs[label] for label in CONDITION]).nunique() > 1).any(axis=None):
        return ["Some solvers are compared across different commits of genefill, or different libraries."]
    return []


def count_of_runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count:,} runs"


def _typed(texts: pd.Series) -> pd.Series:
    """MLflow keeps parameters as text. A column of numbers, or of True and False, gets its type back."""
    texts = texts.where(texts != "None")
    if texts.dropna().isin(["True", "False"]).all():
        return texts.map({"True": True, "False": False})
    try:
        return pd.to_numeric(texts)
    except ValueError:
        return texts
