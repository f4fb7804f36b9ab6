"""genefill complete"""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import yaml

from genefill.filling.assessment import Assessment, HeldOutTest
from genefill.filling.shortlist import TOP
from genefill.io.file import File
from genefill.io.links import Links
from genefill.runs.completion import Completion, Request, complete_file
from genefill.support.display import number
from genefill.support.errors import Refusal
from genefill.support.options import Seed, checked

SCORE_NAMES = {"poisson_deviance": "Poisson deviance", "pearson": "Pearson", "rmse": "RMSE", "log_rmse": "RMSE of logs"}
"""The metrics that are printed, in this order."""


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
        networks=[Links(path, options.weight, options.min_weight) for path in options.network],
        binding=options.binding,
        aliases=options.aliases,
    )
    return Request(
        file,
        output=options.output,
        solver=options.solver,
        options=_solver_options(options.set),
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
            name, value = assignment.split("=", 1)
            options[name] = yaml.safe_load(value)
        except (ValueError, yaml.YAMLError):
            raise Refusal("--set takes NAME=VALUE, such as penalty=20") from None
    return options


def _account(request: Request, done: Completion) -> Iterator[str]:
    """The lines that tell the user what was done."""
    dataset = done.source.dataset
    yield f"Read {request.file.path}: {dataset}."
    holes = "zeros" if dataset.kind == "counts" else "empty cells, NA, NaN, #N/A, null"
    yield f"Counted as missing: {', '.join([holes, *request.file.missing])}."
    yield _solver_line(request, done)
    for name, count in done.filling.covered.items():
        yield f"The prior {name} covers {count:,} of {len(dataset.genes):,} genes."
    if done.source.orientation_guessed:
        yield "Note: the labels don't show which axis has the genes, and the result doesn't depend on it."
    for note in done.filling.notes:
        yield f"Note: {note}."
    yield from _accuracy_lines(done.filling.assessment, is_counts=dataset.kind == "counts")
    yield from _shortlist_lines(request, done)
    yield f"Wrote {', '.join(map(str, done.written))}."
    yield f"Not recorded: {done.not_recorded}." if done.not_recorded else f"MLflow run {done.run_id}."


def _solver_line(request: Request, done: Completion) -> str:
    settings = {**done.settings, **done.filling.fit.chosen}
    shown = [f"{name}={number(value)}" for name, value in settings.items() if value not in (None, ())]
    if not shown:
        return f"Solver: {request.solver}."
    return f"Solver: {request.solver} ({', '.join(shown)})."


def _accuracy_lines(assessment: Assessment, is_counts: bool) -> Iterator[str]:
    if assessment.scattered is not None:
        yield _test_line("Counts" if is_counts else "Scattered holes", assessment.scattered)
    if assessment.unmeasured is not None:
        yield _test_line("Unmeasured genes", assessment.unmeasured)
    for note in assessment.notes:
        yield f"{note[0].upper()}{note[1:]}."


def _test_line(title: str, test: HeldOutTest) -> str:
    scores = []
    for metric, name in SCORE_NAMES.items():
        if metric in test.metrics:
            scores.append(f"{name} {number(test.metrics[metric])} (mean control {number(test.control[metric])})")
    if "coverage" in test.metrics:
        scores.append(f"90% intervals covered {test.metrics['coverage']:.0%}")
    return f"{title}, judged on {len(test.holdout):,} held-out entries: {'; '.join(scores)}."


def _shortlist_lines(request: Request, done: Completion) -> Iterator[str]:
    test = done.filling.assessment.scattered
    if test is None:
        return
    pairs = len(test.holdout)
    for sign, precision in done.precisions.items():
        yield (
            f"Strong {sign} (past {request.thresholds[sign]:g}): precision {precision.at_top:.0%} in the top "
            f"{min(TOP, pairs)} of {pairs:,} held-out pairs; base rate {precision.base_rate:.1%}."
        )
