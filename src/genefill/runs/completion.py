"""A user's file in, the same file with its holes filled out, and an honest figure for how well."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from genefill.filling.checks import check_gives_estimate, check_is_solver, read_for
from genefill.filling.core import Filling, Mode, check, fill
from genefill.filling.placeholders import check_no_placeholder
from genefill.filling.shortlist import Precision, precisions, queries, shortlist
from genefill.io.completed import Completed, Form
from genefill.io.destination import SEPARATORS, Destination, Writers, check_writable, write_all
from genefill.io.file import File
from genefill.io.hole_marks import check_holes_are_marked, has_nothing_to_fill
from genefill.io.inputs import Input, listed_genes
from genefill.io.links import Links
from genefill.io.opening import suffix_of
from genefill.io.results import write_table
from genefill.io.to_anndata import with_note_on_form
from genefill.numerics.scale import Scale
from genefill.runs import provenance, run_folder
from genefill.runs.plugins import Outside
from genefill.runs.solver_choice import outside_of_solver, settings_of, solver_config
from genefill.runs.structure import certain_files, structure_of
from genefill.runs.version import code_checksum_with, priors_checksum, version_tags
from genefill.scoring.strong import THRESHOLDS
from genefill.solvers.base import Solver
from genefill.solvers.selection.solver import Holes, for_holes
from genefill.solvers.wrappers.scaled import on_scale, scale_of
from genefill.support.errors import Refusal
from genefill.support.options import build
from genefill.support.progress import clock
from genefill.tracking.errors import ExperimentDeleted, StoreError
from genefill.tracking.recording import Recording
from genefill.tracking.store_process import open_store

EXPERIMENT = "complete"
"""The MLflow experiment that fills are recorded in."""
PAGE_SUFFIXES = (".html", ".htm")
"""A browser opens a file as a page only if it has one of these."""


@dataclass(frozen=True)
class Request:
    """The options of `genefill complete`, whose help describes them."""

    file: File
    output: Path | None = None
    solver: str = "auto"
    options: Mapping[str, Any] = field(default_factory=dict)
    config_dir: Path | None = None
    scale: Scale | None = None
    holes: Holes | None = None
    limit: float | None = None
    draws: int = 0
    seed: int = 0
    force: bool = False
    intervals: bool = False
    form: Form = "counts"
    genes: Path | None = None
    candidates: Path | None = None
    report: Path | None = None
    thresholds: dict[str, float] = field(default_factory=THRESHOLDS.copy)

    @property
    def input_paths(self) -> list[Path]:
        networks = [Links.of(network).path for network in self.file.networks or []]
        paths = [self.file.path, self.file.aliases, self.file.binding, self.file.groups, self.genes, *networks]
        paths += [self.file.add_genes, self.file.perturbed, *(self.file.related or [])]
        return [Path(path).expanduser() for path in paths if path]


@dataclass(frozen=True)
class Completion:
    """What was done.

    Attributes:
        settings: The solver's options.
        scale: The working scale that the solver was told to use, or else "auto".
        filled: False if only modules or a network were written.
        precisions: For each sign of interaction, what to expect of the shortlist's top, if one was asked for.
        experiment: The MLflow experiment of the run.
        not_recorded: Why there is no MLflow run, if there is none.
    """

    source: Input
    settings: Mapping[str, Any]
    scale: Scale
    filling: Filling
    filled: bool
    precisions: dict[str, Precision]
    written: list[Path]
    run_id: str
    experiment: str
    not_recorded: str


@dataclass(frozen=True)
class _Plan:
    """A request that has passed every check. `genes` are those to write, if not all."""

    solver: Solver
    settings: Mapping[str, Any]
    source: Input
    destination: Destination
    mode: Mode
    intervals: bool = False
    genes: np.ndarray | None = None


def complete_file(request: Request, write_page: Callable[[Request, Completion, Path], None]) -> Completion:
    """`write_page` is called only if the request has a `report`, and its file is written with all the others."""
    config = solver_config(request.solver, request.options, request.config_dir, request.seed)
    outside = outside_of_solver(config, request.config_dir)
    plan = _plan(request, config)
    recording, experiment = _open_recording()
    with recording.running(request.file.path.name, _tags(request, plan.source, outside)):
        _log_request(recording, request, plan)
        with clock("filling"):
            filling = fill(plan.solver, with_note_on_form(plan.source, request.form), plan.mode, request.seed)
        writers = _writers_of_fill(request, plan, filling)
        by_sign = precisions(filling, request.thresholds) if request.candidates else {}

        structure = structure_of(plan.solver, plan.source.dataset, filling)
        beside = {plan.destination.beside(name): write for name, write in run_folder.writers(structure).items()}
        if beside:  # Only now are the names of the solver's own tables known.
            check_writable([*writers, *beside], request.input_paths, request.force)
            writers |= beside

        recording.log(
            params={"chosen": filling.fit.chosen}, metrics={**structure.metrics, **_metrics(filling, by_sign)}
        )
        notes = [filling.assessment.verdict, *filling.notes, *filling.assessment.assumptions]
        recording.log_notes([note for note in notes if note])
        done = Completion(
            plan.source,
            plan.settings,
            scale_of(plan.solver) or "auto",
            filling,
            filled=plan.mode.fills_holes,
            precisions=by_sign,
            written=[],
            run_id=recording.run_id,
            experiment=experiment,
            not_recorded="",
        )
        if request.report:
            writers[request.report] = partial(write_page, request, done)
        with clock("writing"):
            write_all(writers)
    return replace(done, written=list(writers), run_id=recording.run_id, not_recorded=str(recording.lost or ""))


def _log_request(recording: Recording, request: Request, plan: _Plan) -> None:
    dataset = {"path": request.file.path.expanduser().resolve(), "kind": plan.source.dataset.kind}
    recording.log(
        params={"dataset": dataset, "solver": {"name": request.solver, **plan.settings}, "seed": request.seed}
    )
    recording.log_dataset(request.file.path.name, plan.source.dataset.checksum)


def _writers_of_fill(request: Request, plan: _Plan, filling: Filling) -> Writers:
    """For the filled matrix with its companions, and for any shortlist."""
    writers: Writers = {}
    if plan.mode.fills_holes:
        completed = Completed(plan.source, filling.values, filling.fit, plan.intervals, request.form, plan.genes)
        writers = plan.destination.writers(replace(completed, draws=filling.draws(request.draws)))
    if request.candidates:
        writers[request.candidates] = partial(write_table, shortlist(filling, request.thresholds))
        writers[_queries_path(request.candidates)] = partial(write_table, queries(filling, request.thresholds))
    return writers


def _plan(request: Request, config: Mapping[str, Any]) -> _Plan:
    """Read the file, and refuse whatever can be refused before a run is opened."""
    solver = build("solver", config)
    check_is_solver(solver)
    if not certain_files(solver):
        check_gives_estimate(solver)
    _check_page(request)
    file = request.file
    source = read_for(solver, file.kind, lambda kind: replace(file, kind=kind).read())
    solver = for_holes(solver, request.holes, request.limit)
    settings = settings_of(solver, config)
    if request.scale is not None:
        settings["scale"] = request.scale
    solver = on_scale(solver, request.scale)
    is_whole = has_nothing_to_fill(source.dataset)
    if not (is_whole and certain_files(solver)):
        check_holes_are_marked(source.dataset, file.path, kind_was_given=file.kind is not None)
    if is_whole or "estimate" not in solver.outputs:
        return _plan_without_fill(request, solver, settings, source)

    mode = Mode(assesses=True, draws=request.draws)
    check(solver, source, mode)
    destination = Destination.of(request.output, file.path.expanduser(), source)
    _check_flags(request, solver, source, destination)

    genes = listed_genes(source.dataset, request.genes)
    # The intervals of counts would triple a large output, so they are written only on request.
    intervals = "lower" in solver.outputs and (request.intervals or source.dataset.kind != "counts")
    outputs = [*destination.files(intervals, request.draws), *map(destination.beside, certain_files(solver))]
    if request.candidates:
        outputs += [request.candidates, _queries_path(request.candidates)]
    check_writable(outputs, request.input_paths, request.force)
    destination.check_no_other_draws(request.draws)
    destination.check_room(source, intervals, genes, request.draws)
    return _Plan(solver, settings, destination.with_note_on_losses(source), destination, mode, intervals, genes)


def _plan_without_fill(request: Request, solver: Solver, settings: Mapping[str, Any], source: Input) -> _Plan:
    """For a solver's modules or network alone."""
    flags_of_a_fill = {
        "--draws": request.draws,
        "--candidates": request.candidates,
        "--intervals": request.intervals,
        "--genes": request.genes,
        "--form": request.form != "counts",
    }
    for flag, is_given in flags_of_a_fill.items():
        if is_given:
            reason = "the matrix has no holes" if "estimate" in solver.outputs else f"{request.solver} gives none"
            raise Refusal(f"{flag} is for a fill, and {reason}")
    mode = Mode(fills_holes=False)
    check(solver, source, mode)
    if source.dataset.kind != "counts" and scale_of(solver) is None:
        check_no_placeholder(source.dataset)
    destination = Destination.of(request.output, request.file.path.expanduser(), source)
    check_writable([*map(destination.beside, certain_files(solver))], request.input_paths, request.force)
    return _Plan(solver, settings, source, destination, mode)


def _check_page(request: Request) -> None:
    """No other output has a page's suffix, so it can be checked apart from them."""
    if request.report is None:
        return
    if request.report.suffix.lower() not in PAGE_SUFFIXES:
        raise Refusal(f"the report is a web page, so name it .html, not {request.report.name!r}")
    check_writable([request.report], request.input_paths, request.force)


def _queries_path(candidates: Path) -> Path:
    return candidates.with_suffix(f".genes{candidates.suffix}")


def _check_flags(request: Request, solver: Solver, source: Input, destination: Destination) -> None:
    kind = source.dataset.kind
    if request.candidates and kind != "interactions":
        raise Refusal(f"--candidates ranks pairs of genes, and this is {kind}; for a screen, say --kind interactions")
    if request.candidates and request.candidates.suffix not in SEPARATORS:
        suffix = suffix_of(request.candidates)
        raise Refusal(f"the candidates are a table of text, so name them .csv or .tsv, not {suffix!r}")
    if not request.thresholds["negative"] < request.thresholds["positive"]:
        raise Refusal("--negative must be below --positive, as in --negative=-2.5 --positive=2")
    if request.genes and kind != "counts":
        raise Refusal(f"--genes limits a single-cell output, and this is {kind}")
    if request.form != "counts" and not (kind == "counts" and destination.suffix == ".h5ad"):
        raise Refusal("--form is for counts that are written to .h5ad")
    if request.intervals and "lower" not in solver.outputs:
        raise Refusal(f"the solver {request.solver} gives no intervals; use --solver auto")


def _open_recording() -> tuple[Recording, str]:
    """With its experiment's name. If the user has deleted that experiment, its successor is "complete_2", and so on.

    A store that can't be used doesn't stop the fill.
    """
    experiment = EXPERIMENT
    successors = (f"{EXPERIMENT}_{number}" for number in count(2))
    while True:
        try:
            return Recording(open_store(None, experiment)), experiment
        except ExperimentDeleted:
            experiment = next(successors)
        except StoreError as error:
            return Recording(error), experiment


def _tags(request: Request, source: Input, outside: Outside) -> dict[str, str]:
    return {
        "genefill.dataset": "file",
        "genefill.missingness": "none",
        "genefill.solver": request.solver,
        "genefill.data_checksum": source.dataset.checksum,
        **provenance.tags(),
        **version_tags(code_checksum_with(outside), priors_checksum(source.dataset)),
        **{tag: text for plugin in outside.plugins for tag, text in plugin.tags().items()},
    }


def _metrics(filling: Filling, by_sign: dict[str, Precision]) -> dict[str, float]:
    metrics = filling.metrics | filling.assessment.metrics
    for sign, precision in by_sign.items():
        if precision.pairs:
            metrics[f"{sign}_top_precision"] = precision.at_top
        metrics[f"{sign}_base_rate"] = precision.base_rate
    return metrics
