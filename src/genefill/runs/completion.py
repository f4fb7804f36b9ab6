"""A user's file in, the same file with its holes filled out, and an honest figure for how well."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genefill.data.dataset import Dataset
from genefill.data.fit import Fit
from genefill.filling import shortlist
from genefill.filling.assessment import Assessment, assess, unknowable_lines
from genefill.io.completed import Completed, Form
from genefill.io.destination import TEXT, Destination, check_writable, write_all
from genefill.io.file import File, among
from genefill.io.links import Links
from genefill.io.results import write_table
from genefill.io.sheet import suffix_of
from genefill.numerics.timing import timed
from genefill.runs import provenance
from genefill.scoring.strong import THRESHOLDS
from genefill.solvers.base import Solver, check_applies, check_fills, check_uses_priors, solve
from genefill.solvers.registry import named_solver
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from genefill.tracking.recording import Recording

EXPERIMENT = "complete"
MANY_ZEROS = 0.2


@dataclass(frozen=True)
class Request:
    """The options of `genefill complete`, whose help describes them."""

    file: File
    output: Path | None = None
    solver: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    force: bool = False
    intervals: bool = False
    form: Form = "counts"
    genes: Path | None = None
    candidates: Path | None = None
    thresholds: dict[str, float] = field(default_factory=THRESHOLDS.copy)


@dataclass(frozen=True)
class Completion:
    """What was done. `left_missing` are the labels with no data and no prior."""

    dataset: Dataset
    settings: Mapping[str, Any]
    fit: Fit
    assessments: dict[str, Assessment]
    precisions: dict[str, float]
    left_missing: list[str]
    written: list[Path]
    run_id: str = ""
    trouble: str = ""


def complete_file(request: Request) -> Completion:
    """Whatever can be refused is, before the solve."""
    solver, file = named_solver(request.solver, **request.options), request.file
    check_fills(solver)
    only_counts = solver.kinds == ("counts",)
    dataset = replace(file, kind=file.kind or ("counts" if only_counts else None)).load()
    _check_holes(dataset, file)
    check_applies(solver, dataset)
    check_uses_priors(solver, dataset)
    destination = Destination.of(request.output, file.path.expanduser(), dataset)
    _check_flags(request, dataset, destination)
    genes = among(dataset, request.genes)
    intervals = "lower" in solver.outputs and (request.intervals or dataset.kind != "counts")
    parts = ["imputed", *["lower", "upper"] * intervals]
    outputs = [*destination.paths(parts).values(), *filter(None, [request.candidates])]
    inputs = [file.path, file.aliases, file.binding, request.genes, *(Links.of(n).path for n in file.networks or [])]
    check_writable(outputs, [Path(path).expanduser() for path in inputs if path], request.force)
    destination.check_room(dataset, dataset.shape[1] if genes is None else int(genes.sum()), 1 + 2 * intervals)

    recording = _recording()
    tags = {"genefill.dataset": "file", "genefill.missingness": "none", "genefill.solver": request.solver}
    with recording.running(file.path.name, tags | provenance.tags() | {"genefill.data_checksum": dataset.checksum}):
        settings = vars(solver)
        given = {"path": file.path.expanduser().resolve(), "kind": dataset.kind}
        recording.log(params={"dataset": given, "solver": {"name": request.solver, **settings}, "seed": request.seed})
        completed = Completed(dataset, Fit(), intervals, request.form, genes)
        done = _completed(request, solver, completed, destination, recording)
    return replace(done, settings=settings, run_id=recording.run_id, trouble=str(recording.lost or ""))


def _completed(
    request: Request, solver: Solver, completed: Completed, destination: Destination, recording: "Recording"
) -> Completion:
    dataset = completed.dataset
    problem, left_missing, precisions = dataset.problem(request.seed), [], {}
    assessments = assess(solver, problem)
    with timed() as timing:
        fit = solve(solver, problem)
    completed = replace(completed, fit=fit)
    if problem.kind != "counts":
        rows, columns = unknowable_lines(problem)
        left_missing = [str(label) for label in dict.fromkeys([*problem.rows[rows], *problem.columns[columns]])]
        completed = replace(completed, unknowable=rows[:, None] | columns)

    writers = destination.writers(completed)
    if request.candidates:
        writers[request.candidates] = partial(
            write_table, shortlist.shortlist(problem, fit, assessments, request.thresholds)
        )
        precisions = shortlist.precisions(assessments["scattered"], request.thresholds)
    metrics = {**fit.diagnostics, **precisions, "solve_seconds": timing.solve_seconds, "converged": fit.converged}
    for sort, assessment in assessments.items():
        prefix = "" if sort == "scattered" else f"{sort}_"
        metrics |= {prefix + name: value for name, value in assessment.metrics.items()}
        metrics |= {f"control_{prefix}{name}": value for name, value in assessment.control.items()}
    recording.log(params={"chosen": fit.chosen}, metrics=metrics)
    write_all(writers)
    return Completion(dataset, {}, fit, assessments, precisions, left_missing, list(writers))


def _recording() -> "Recording":
    from genefill.tracking.recording import Recording
    from genefill.tracking.store import Store, StoreError

    try:
        return Recording(Store(None, EXPERIMENT))
    except StoreError as error:
        return Recording(error)


def _check_holes(dataset: Dataset, file: File) -> None:
    if dataset.kind == "counts":
        return
    seen = dataset.values[dataset.observed]
    zeros, ask = (
        np.mean(seen == 0),
        "say --kind counts if they are single-cell dropouts, or --missing 0 if they mark holes",
    )
    if dataset.observed.all():
        raise Refusal(
            f"{file.path} has no empty cell" + (f", but {zeros:.1%} are zeros; {ask}" if zeros else " to fill")
        )
    square = np.nan_to_num(dataset.values) if dataset.shape[0] == dataset.shape[1] > 2 else np.ones((2, 2))
    if zeros >= MANY_ZEROS and not (np.triu(square, 1).any() and np.tril(square, -1).any()):
        raise Refusal(f"{file.path} has one triangle of zeros; say --missing 0 if they only pad it")
    if file.kind is None and dataset.kind == "expression" and zeros >= MANY_ZEROS and seen.min() >= 0:
        raise Refusal(
            f"{file.path} has both empty cells and {zeros:.0%} zeros; {ask}, or --kind expression if they are real"
        )


def _check_flags(request: Request, dataset: Dataset, destination: Destination) -> None:
    if request.candidates and dataset.kind != "interactions":
        raise Refusal(
            f"--candidates ranks pairs of genes, and this is {dataset.kind}; for a screen, say --kind interactions"
        )
    if request.candidates and request.candidates.suffix not in TEXT:
        raise Refusal(
            f"the candidates are a table of text, so name them .csv or .tsv, not {suffix_of(request.candidates)!r}"
        )
    if not request.thresholds["negative"] < request.thresholds["positive"]:
        raise Refusal("--negative must be below --positive, as in --negative=-2.5 --positive=2")
    if request.genes and dataset.kind != "counts":
        raise Refusal(f"--genes limits a single-cell output, and this is {dataset.kind}")
    if request.form != "counts" and not (dataset.kind == "counts" and destination.suffix == ".h5ad"):
        raise Refusal("--form is for counts that are written to .h5ad")
    if request.intervals and "lower" not in named_solver(request.solver).outputs:
        raise Refusal(f"the solver {request.solver} gives no intervals; use --solver auto")
