"""load → hide → solve → score → record. Single runs and sweeps are doors onto this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from genefill.data.dataset import Dataset, Problem
from genefill.io.completed import Completed
from genefill.io.destination import Destination
from genefill.missingness import Holdout, Nothing, Pattern, hide
from genefill.numerics.timing import timed
from genefill.runs import provenance, run_folder
from genefill.runs.job import Job, new_folder
from genefill.scoring.base import Scorer, Scores, Trial
from genefill.scoring.selection import select, truths_read
from genefill.solvers.base import Solver, check_applies, priors_for, solve
from genefill.support.errors import Refusal
from genefill.support.options import build, import_from

if TYPE_CHECKING:
    from genefill.tracking.recording import Recording


@dataclass(frozen=True)
class Result:
    """One finished run. `folder` holds its artifacts, and `chosen` the settings that tuning picked."""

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
    dataset: Dataset
    pattern: Pattern
    solver: Solver
    scorers: list[Scorer]
    notes: list[str]

    def hidden(self) -> tuple[Problem, Holdout | None]:
        return hide(self.dataset.problem(self.job.config["seed"]), self.pattern)


def load(config: Mapping[str, Any]) -> Dataset:
    dataset = build("dataset", config).load()
    if not isinstance(dataset, Dataset):
        raise Refusal(f"{config['_target_']}.load() must return a genefill.Dataset; make one with Dataset.of")
    return dataset


def set_up(job: Job, load: Callable[[Mapping[str, Any]], Dataset] = load) -> Setup:
    import_from(job.config_dir)
    pattern, solver = (build(group, job.config[group]) for group in ("missingness", "solver"))
    dataset = load(job.config["dataset"])
    check_applies(solver, dataset)
    scorers, notes = select(job.config["scorer"], dataset, solver.outputs, not isinstance(pattern, Nothing))
    used = priors_for(solver, dataset)
    if dataset.source is not None and dataset.priors and not used:
        notes.append(f"{job.names['solver']} uses none of the priors that were given")
    dataset = dataset.keeping(used, truths_read(scorers, dataset))
    return Setup(job, dataset, pattern, solver, scorers, notes)


def execute(job: Job) -> Result:
    """A single run. Whatever can be refused is, before MLflow is imported."""
    setup = set_up(job)
    problem, holdout = setup.hidden()

    from genefill.tracking.recording import Recording
    from genefill.tracking.store import Store

    store = Store(job.uri, job.experiment)
    store.close_orphans()
    recording = Recording(store)
    folder = new_folder(job.experiment, job.name)
    with recording.running(job.name, tags_of(job)):
        result = perform(setup, problem, holdout, recording, folder)
    recording.confirm(folder)
    return result


def tags_of(job: Job) -> dict[str, str]:
    named = {f"genefill.{group}": name for group, name in job.names.items()}
    return named | provenance.tags()


def perform(setup: Setup, problem: Problem, holdout: Holdout | None, recording: "Recording", folder: Path) -> Result:
    job, dataset = setup.job, setup.dataset
    recording.log(params=job.params, tags={"genefill.data_checksum": dataset.checksum})
    destination = Destination(folder / ("completed.h5ad" if dataset.kind == "counts" else "completed.tsv"))
    if holdout is None and "estimate" in setup.solver.outputs:
        destination.check_room(dataset, dataset.shape[1], 1)
    with timed() as timing:
        fit = solve(setup.solver, problem)

    timings = {"solve_seconds": timing.solve_seconds, "compile_seconds": timing.compile_seconds}
    scores = Scores({**fit.diagnostics, "converged": fit.converged, **timings}, fit.tables)
    if fit.tuning is not None:
        scores |= Scores(tables={"validation": fit.tuning})
    for scorer in setup.scorers:
        scores |= scorer.score(Trial(dataset, problem, holdout, fit))
    if holdout is None and fit.estimate is not None:
        writers = destination.writers(Completed(dataset, fit, intervals=dataset.kind != "counts"))
        scores |= Scores(files={path.name: write for path, write in writers.items()})
    scores = replace(scores, metrics={name: float(value) for name, value in scores.metrics.items()})

    run_folder.save(folder, job.config, scores, job.figures)
    files, tags = run_folder.artifacts(folder)
    recording.log(params={"chosen": fit.chosen}, metrics=scores.metrics, tags=tags, history=fit.history)
    recording.attach(files)
    notes = [
        *dataset.notes,
        *setup.notes,
        *fit.notes,
        *["the fit did not converge: allow it more steps"] * (not fit.converged),
    ]
    return Result(job.name, str(dataset), recording.run_id, folder, dict(scores.metrics), dict(fit.chosen), notes)
