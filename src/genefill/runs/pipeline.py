"""load → hide → solve → score → record. Single runs and sweeps are doors onto this."""

import math
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genefill.data.checksum import checksum
from genefill.data.dataset import Dataset, Problem
from genefill.data.fit import Fit
from genefill.filling.core import Filling, Mode, check, fill
from genefill.filling.fallback import solve_or_fall_back
from genefill.io.completed import Completed
from genefill.io.destination import Destination
from genefill.io.file import File
from genefill.io.inputs import Input
from genefill.missingness import Holdout, Nothing, Pattern, hide
from genefill.runs import provenance, run_folder
from genefill.runs.job import Job, new_folder
from genefill.runs.plugins import Outside, outside_of
from genefill.runs.reuse import send_unsent
from genefill.runs.version import code_checksum_with, fingerprint, priors_checksum, run_key, version_tags
from genefill.scoring.base import Printed, Scorer, Scores, Trial
from genefill.scoring.selection import select, truths_read
from genefill.solvers.base import Solver, priors_for
from genefill.solvers.wrappers.command import printed_version
from genefill.solvers.wrappers.scaled import scale_of
from genefill.support.errors import ProgramFailed, Refusal, exit_as_failure
from genefill.support.options import build
from genefill.tracking import tag_names
from genefill.tracking.recording import Recording
from genefill.tracking.store_process import open_store

if TYPE_CHECKING:
    from genefill.tracking.store import Store

Writers = dict[str, Callable[[Path], None]]
"""A function to write each of a run's files, by the file's name."""

FIT_ONLY = Mode(fills_holes=False, allows_unused_priors=True)
"""For a run that is scored on hidden entries, or whose solver gives no estimate."""
FILL = Mode(allows_unused_priors=True)
"""For a run that hides nothing, and saves the filled matrix."""


@dataclass(frozen=True)
class Result:
    """One finished run.

    Attributes:
        name: The run's name in MLflow.
        data: A line that describes the dataset.
        run_id: The run's id in MLflow.
        folder: Where its artifacts are.
        metrics: Its scores and timings, by name.
        chosen: The settings that tuning picked.
        notes: Sentences that the user should read.
    """

    name: str
    data: str
    run_id: str
    folder: Path
    metrics: dict[str, float]
    chosen: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    """A job's parts, built and found to go together. The dataset has only the priors and truths in use."""

    job: Job
    source: Input
    pattern: Pattern
    solver: Solver
    scorers: list[Scorer]
    notes: list[str]
    outside: Outside

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset

    def hidden(self) -> tuple[Problem, Holdout | None]:
        return hide(self.dataset.problem(self.job.config["seed"]), self.pattern)


def load(config: Mapping[str, Any]) -> Input:
    loader = build("dataset", config)
    if type(loader) is File:  # a plug-in's subclass has its own `load`
        return loader.read()
    dataset = loader.load()
    if not isinstance(dataset, Dataset):
        raise Refusal(f"{config['_target_']}.load() must return a genefill.Dataset; make one with Dataset.of")
    return Input(dataset)


def set_up(job: Job, load: Callable[[Mapping[str, Any]], Input] = load) -> Setup:
    outside = outside_of(job)  # This comes first, so that a module that was edited is imported anew.
    pattern = build("missingness", job.config["missingness"])
    solver = build("solver", job.config["solver"])
    source = load(job.config["dataset"])
    check(solver, source, FIT_ONLY)

    dataset = source.dataset
    hides = not isinstance(pattern, Nothing)
    scorers, notes = select(job.config["scorer"], dataset, solver.outputs, hides)
    priors = priors_for(solver, dataset)
    is_the_users_own = source.table is not None or source.anndata is not None
    if is_the_users_own and dataset.priors and not priors:
        notes.append(f"{job.names['solver']} uses none of the priors that were given")
    source = replace(source, dataset=dataset.keeping(priors, truths_read(scorers, dataset)))
    return Setup(job, source, pattern, solver, scorers, notes, outside)


@exit_as_failure()
def execute(job: Job, resume: bool = False) -> Result:
    """A single run, within its time limit."""
    if job.time_limit is None:
        return _execute_here(job, resume)

    from genefill.runs.time_limit import run_within_limit, stop_runner

    # Making a new store is no part of the run, and one that was stopped half made would be of no use.
    open_store(job.uri, job.experiment)
    try:
        return run_within_limit(job, tags_of(job), _execute_here, job, resume)
    finally:
        stop_runner()


def _execute_here(job: Job, resume: bool) -> Result:
    """Whatever can be refused is refused before the store, which is slow, is opened.

    With `resume`, the results that a lost store never got are sent, if they are this job's, in place of a new solve.
    """
    printed_version.cache_clear()
    setup = set_up(job)
    problem, holdout = setup.hidden()
    if job.figures:
        import_module("matplotlib.figure")  # now, while MLflow's process is still starting

    store = open_store(job.uri, job.experiment)
    store.close_orphans()
    recording = Recording(store)
    folder = new_folder(job.experiment, job.name, job.outputs)
    tags = tags_of(job) | version_tags(code_checksum_with(setup.outside), priors_checksum(setup.dataset))
    tags[tag_names.KEY] = run_key(fingerprint(job, setup.dataset, tags[tag_names.VERSION]), job)
    if resume and (sent := _sent_from_disk(setup, store, folder.parent, tags[tag_names.KEY])):
        return sent
    for plugin in setup.outside.plugins:
        tags |= plugin.tags()
    with recording.running(job.title, tags):
        result = perform(setup, problem, holdout, recording, folder)
    recording.confirm(folder)
    return result


def _sent_from_disk(setup: Setup, store: Store, experiment_folder: Path, key: str) -> Result | None:
    sent = send_unsent(store, experiment_folder, [key], parent=None)
    if not sent:
        return None
    run_id, folder = sent.popitem()
    params = store.params_of(run_id)
    chosen = {name.removeprefix("chosen."): text for name, text in params.items() if name.startswith("chosen.")}
    notes = ["an earlier attempt left these results on disk, so they were uploaded and not computed again"]
    return Result(setup.job.title, str(setup.dataset), run_id, folder, run_folder.metrics_in(folder), chosen, notes)


def tags_of(job: Job) -> dict[str, str]:
    names = {f"genefill.{group}": name for group, name in job.names.items()}
    sources = {
        tag_names.WORKING_FOLDER: Path.cwd(),
        tag_names.CONFIG_FOLDER: job.config_dir,
        tag_names.ORIGIN: job.origin,
    }
    return names | {tag: str(source) for tag, source in sources.items() if source} | provenance.tags()


def perform(setup: Setup, problem: Problem, holdout: Holdout | None, recording: Recording, folder: Path) -> Result:
    """Solve, score, save the results in the folder, and then record them."""
    job = setup.job
    checksums = {"genefill.data_checksum": setup.dataset.checksum, tag_names.MASK: checksum(holdout)}
    checksums |= {tag_names.TRUTH + name: checksum(truth) for name, truth in setup.dataset.truths.items()}
    recording.log(params=job.params, tags=checksums)
    recording.log_dataset(job.dataset_name, setup.dataset.checksum)
    try:
        filling, files = _solve(setup, problem, holdout, folder)
    except ProgramFailed as failure:
        recording.attach([run_folder.save_log(folder, "output", failure.output)])
        raise
    for name, text in filling.fit.logs.items():
        run_folder.save_log(folder, name, text)
    scores = _score(setup, filling, holdout) | Scores(files=files)

    run_folder.save(folder, job.config, scores, job.figures)
    artifacts, tags = run_folder.artifacts(folder)
    fit = filling.fit
    recording.log(params={"chosen": fit.chosen}, metrics=scores.metrics, tags=tags, history=fit.history)
    recording.attach(artifacts)
    notes = [*setup.notes, *filling.notes]
    if outside_of(job) != setup.outside:
        notes.append("a plug-in or a file that it names changed during this run, so it won't be reused or pooled")
        recording.log(tags={tag_names.KEY: "", tag_names.VERSION: secrets.token_hex(32)})
    recording.log_notes(notes)
    data = str(setup.dataset)
    return Result(job.title, data, recording.run_id, folder, dict(scores.metrics), dict(fit.chosen), notes)


def _solve(setup: Setup, problem: Problem, holdout: Holdout | None, folder: Path) -> tuple[Filling, Writers]:
    if holdout is None and "estimate" in setup.solver.outputs:
        return _fill_own_holes(setup, folder)
    mode = replace(FIT_ONLY, assesses=_needs_assessment(setup))
    return fill(setup.solver, setup.source.changed(values=problem.values), mode, problem.seed), {}


def _fill_own_holes(setup: Setup, folder: Path) -> tuple[Filling, Writers]:
    is_counts = setup.dataset.kind == "counts"
    destination = Destination(folder / ("completed.h5ad" if is_counts else "completed.tsv"))
    intervals = "lower" in setup.solver.outputs and not is_counts
    destination.check_room(setup.source, intervals)
    filling = fill(setup.solver, setup.source, FILL, setup.job.config["seed"])
    writers = destination.writers(Completed(setup.source, filling.values, filling.fit, intervals))
    return filling, {path.name: write for path, write in writers.items()}


def _needs_assessment(setup: Setup) -> bool:
    return any("assessment" in getattr(scorer, "needs", ()) for scorer in setup.scorers)


def _score(setup: Setup, filling: Filling, holdout: Holdout | None) -> Scores:
    fit = filling.fit
    scores = Scores(filling.metrics, run_folder.tables_of(fit))
    printed = None
    if _needs_assessment(setup):
        printed = Printed(filling.assessment.metrics.get("rmse", math.nan), scale_of(setup.solver) or "auto")

    def refit(problem: Problem) -> Fit:
        return solve_or_fall_back(setup.solver, problem).fit

    trial = Trial(setup.dataset, filling.problem, holdout, fit, printed, refit)
    for scorer in setup.scorers:
        scores |= scorer.score(trial)
    return replace(scores, metrics={name: float(value) for name, value in scores.metrics.items()})
