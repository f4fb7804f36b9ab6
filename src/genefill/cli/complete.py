"""genefill complete"""

import math
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from genefill.data.layers import MAIN_LAYER
from genefill.filling.assessment import Assessment
from genefill.filling.held_out import HeldOutTest
from genefill.filling.shortlist import TOP
from genefill.io.cells import MISSING
from genefill.io.file import File
from genefill.io.links import Links
from genefill.runs.completion import EXPERIMENT, Completion, Request, complete_file
from genefill.runs.titles import nested_word
from genefill.support.braces import with_placeholders_quoted
from genefill.support.display import aligned, listed, number
from genefill.support.errors import Refusal
from genefill.support.options import Count, Finite, Seed, checked

SCORE_NAMES = {"poisson_deviance": "Poisson deviance", "rmse": "RMSE", "log_rmse": "RMSE of logs", "pearson": "Pearson"}
"""The metrics that are printed, in this order."""
MOST_FILES_LISTED = 8
"""The fill, its mask and its interval, with the modules' tables or the first draws."""
UNPRINTED_SETTINGS = ("_target_", "kinds", "files", "version", "time_limit", "space")
"""These say how an adapter runs its method, and the chosen values stand for a search space. The run records them."""
WIDEST_SETTING = 80
"""Characters. A command may be a whole script."""


def main(options: Namespace) -> int:
    request = _request(options)
    print("\n".join(_account(request, complete_file(request))))
    return 0


def _request(options: Namespace) -> Request:
    file = File(
        options.input,
        kind=options.kind,
        genes_in=options.genes_in,
        layer=options.layer,
        missing=tuple(options.missing),
        annotation_columns=tuple(options.annotation_column),
        columns=options.columns,
        networks=[Links(path, options.weight, options.min_weight) for path in options.network],
        related=options.related,
        add_genes=options.add_genes,
        binding=options.binding,
        aliases=options.aliases,
        groups=options.groups,
    )
    return Request(
        file,
        output=options.output,
        solver=options.solver,
        options=_solver_options(options.set),
        config_dir=Path(options.config_dir) if options.config_dir else None,
        scale=options.scale,
        holes=options.holes,
        limit=checked("--limit", options.limit, Finite | None),
        draws=checked("--draws", options.draws, Count | None) or 0,
        seed=checked("seed", options.seed, Seed),
        force=options.force,
        intervals=options.intervals,
        form=options.form,
        genes=options.genes,
        candidates=options.candidates,
        thresholds={"negative": options.negative, "positive": options.positive},
    )


def _solver_options(assignments: list[str]) -> dict[str, Any]:
    options = {}
    for assignment in assignments:
        try:
            name, value = with_placeholders_quoted(assignment).split("=", 1)
            options[name] = yaml.safe_load(value)
        except ValueError, yaml.YAMLError:
            raise Refusal("--set takes NAME=VALUE, such as penalty=20") from None
    return options


def _account(request: Request, done: Completion) -> Iterator[str]:
    """The lines that tell the user what was done."""
    dataset = done.source.dataset
    assessment = done.filling.assessment
    yield f"Read {request.file.path}: {dataset}."
    yield _solver_line(request, done)
    for name, count in done.filling.covered.items():
        yield f"The prior {name} covers {count:,} of {len(dataset.genes):,} genes."
    for note in done.filling.notes:
        yield f"Note: {note}."
    yield "Assumed:"
    for assumption in _assumptions(request, done):
        yield f"  - {assumption}"
    if assessment.metrics:
        yield f"\n{_accuracy_table(assessment, is_counts=dataset.kind == 'counts')}"
    if done.filled:
        yield f"\nVerdict: {assessment.verdict}.\n"
    else:
        reason = "the solver gives no estimate" if done.filling.fit.estimate is None else "the matrix has no holes"
        yield f"\nNothing was filled, since {reason}.\n"
    yield from _shortlist_lines(request, done)
    yield f"Wrote {listed(done.written, MOST_FILES_LISTED)}."
    if done.not_recorded:
        yield f"Not recorded: {done.not_recorded}."
    elif done.experiment != EXPERIMENT:
        yield f"MLflow run {done.run_id}, in the experiment {done.experiment}, since {EXPERIMENT} was deleted."
    else:
        yield f"MLflow run {done.run_id}."


def _solver_line(request: Request, done: Completion) -> str:
    # A tuned value replaces the one that it started from.
    settings = _setting_words(done.settings) | _setting_words(done.filling.fit.chosen)
    shown = [word for word in settings.values() if word]
    if not shown:
        return f"Solver: {request.solver}."
    return f"Solver: {request.solver} ({', '.join(shown)})."


def _setting_words(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """NAME=VALUE by dotted name. It is empty for an option that is left to the solver."""
    words: dict[str, str] = {}
    for name, value in settings.items():
        key = f"{prefix}{name}".removeprefix("options.")
        if key != "solver._target_":  # An inner solver's options go by the names that tuning gives them.
            key = key.removeprefix("solver.")
        if key in UNPRINTED_SETTINGS:
            continue
        if isinstance(value, Mapping):
            words |= _setting_words(value, f"{prefix}{name}.")
        elif value is None or (isinstance(value, tuple | list) and not value):
            words[key] = ""
        elif key == "command":
            words[key] = textwrap.shorten(f"command={' '.join(map(str, value))}", WIDEST_SETTING, placeholder=" …")
        else:
            words[key] = nested_word(key, number(value))
    return words


def _assumptions(request: Request, done: Completion) -> Iterator[str]:
    source = done.source
    if source.anndata is not None and source.layer != MAIN_LAYER:
        yield f"the matrix is the layer {source.layer!r}"
    if source.orientation_guessed:
        yield "the labels don't show which axis has the genes, and the result doesn't depend on it"
    elif source.dataset.kind != "interactions":
        yield f"genes are in {'rows' if source.dataset.transposed else 'columns'}"
    holes = "zeros" if source.dataset.kind == "counts" else "empty cells, NA, NaN, #N/A, null"
    of_format = source.table.hole_marks if source.table is not None else ()
    marks = [mark for mark in dict.fromkeys([*of_format, *request.file.missing]) if mark.lower() not in MISSING]
    yield f"counted as missing: {', '.join([holes, *marks])}"
    yield from done.filling.assessment.assumptions


def _accuracy_table(assessment: Assessment, is_counts: bool) -> str:
    """A column for each sort of hole that was judged."""
    title = "Counts" if is_counts else "Scattered holes"
    if assessment.scattered is not None and assessment.scattered.is_modelled:
        title = "Expected by the model"
    tests = {title: assessment.scattered}
    tests["Unmeasured genes"] = assessment.unmeasured
    columns = {title: _figures(test) for title, test in tests.items() if test is not None}
    names = max(columns.values(), key=len)
    rows = [["", *columns]]
    rows += [[name, *(column.get(name, "n/a") for column in columns.values())] for name in names]
    return aligned(rows)


def _figures(test: HeldOutTest) -> dict[str, str]:
    removed = test.metrics["error_removed"]
    figures = {"Control's error removed": "n/a" if math.isnan(removed) else f"{removed:.0%}"}
    for metric, name in SCORE_NAMES.items():
        if metric in test.metrics:
            figures[f"{name} (control's)"] = f"{number(test.metrics[metric])} ({number(test.control[metric])})"
    if "coverage" in test.metrics:
        figures["90% intervals covered"] = f"{test.metrics['coverage']:.0%}"
    if not test.is_modelled:
        figures["Values held out"] = f"{test.count:,}"
    return figures


def _shortlist_lines(request: Request, done: Completion) -> Iterator[str]:
    if request.candidates and not done.precisions:
        yield "The candidates' probabilities are the model's own, since no observed pair is like the missing ones."
    for sign, precision in done.precisions.items():
        yield (
            f"Strong {sign} (past {request.thresholds[sign]:g}): precision {precision.at_top:.0%} in the top "
            f"{min(TOP, precision.pairs)} of {precision.pairs:,} held-out pairs; base rate {precision.base_rate:.1%}."
        )
