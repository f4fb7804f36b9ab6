"""genefill complete"""

from argparse import Namespace
from collections.abc import Iterator

import yaml

from genefill.filling.assessment import Assessment
from genefill.filling.shortlist import TOP
from genefill.io.file import File
from genefill.io.links import Links
from genefill.runs.completion import Completion, Request, complete_file
from genefill.support.display import number
from genefill.support.errors import Refusal
from genefill.support.options import Seed, checked

SORTS = {"scattered": "Scattered holes", "unmeasured": "Unmeasured genes"}
MOST_LISTED = 50


def main(options: Namespace) -> int:
    file = File(
        options.input,
        options.kind,
        options.genes_in,
        options.layer,
        tuple(options.missing),
        tuple(options.annotation_column),
        networks=[Links(path, options.weight, options.min_weight) for path in options.network],
        binding=options.binding,
        aliases=options.aliases,
    )
    try:
        settings = {name: yaml.safe_load(value) for name, value in (text.split("=", 1) for text in options.set)}
    except (ValueError, yaml.YAMLError):
        raise Refusal("--set takes NAME=VALUE, such as penalty=20") from None
    request = Request(
        file,
        options=settings,
        seed=checked("seed", options.seed, Seed),
        thresholds={"negative": options.negative, "positive": options.positive},
        **{
            name: getattr(options, name)
            for name in ("output", "solver", "force", "intervals", "form", "genes", "candidates")
        },
    )
    print("\n".join(_account(request, complete_file(request))))
    return 0


def _account(request: Request, done: Completion) -> Iterator[str]:
    dataset, fit = done.dataset, done.fit
    yield f"Read {request.file.path}: {dataset}."
    holes = "zeros" if dataset.kind == "counts" else "empty cells, NA, NaN, #N/A, null"
    yield f"Counted as missing: {', '.join([holes, *request.file.missing])}."
    settings = ", ".join(
        f"{name}={number(value)}" for name, value in {**done.settings, **fit.chosen}.items() if value not in (None, ())
    )
    yield f"Solver: {request.solver}" + (f" ({settings})." if settings else ".")
    for name in dataset.priors:
        yield f"The prior {name} covers {fit.diagnostics[f'covered.{name}']:,} of {len(dataset.genes):,} genes."
    guessed = ["the labels don't show which axis has the genes, and the result doesn't depend on it"] * dataset.guessed
    for note in (*dataset.notes, *guessed, *fit.notes, *["the fit did not converge"] * (not fit.converged)):
        yield f"Note: {note}."
    for sort, assessment in done.assessments.items():
        yield from _accuracy("Counts" if dataset.kind == "counts" else SORTS[sort], assessment)
    if not done.assessments:
        yield "There are too few values to hold any out, so how far to trust the fill is unknown."
    for sign, threshold in request.thresholds.items() if done.precisions else ():
        held_out = len(done.assessments["scattered"].holdout)
        precision, base = (done.precisions[f"{sign}_{name}"] for name in ("top_precision", "base_rate"))
        yield (
            f"Strong {sign} (past {threshold:g}): precision {precision:.0%} in the top "
            f"{min(TOP, held_out)} of {held_out:,} held-out pairs; base rate {base:.1%}."
        )
    if left := done.left_missing:
        more = f" and {len(left) - MOST_LISTED:,} more" * (len(left) > MOST_LISTED)
        yield f"Left missing, with no data and no prior: {', '.join(left[:MOST_LISTED])}{more}."
    yield f"Wrote {', '.join(map(str, done.written))}."
    yield f"Not recorded: {done.trouble}." if done.trouble else f"MLflow run {done.run_id}."


def _accuracy(title: str, assessment: Assessment) -> Iterator[str]:
    names = {"poisson_deviance": "Poisson deviance", "pearson": "Pearson", "rmse": "RMSE", "log_rmse": "RMSE of logs"}
    found, control = assessment.metrics, assessment.control
    scores = [
        f"{label} {number(found[key])} (mean control {number(control[key])})"
        for key, label in names.items()
        if key in found
    ]
    scores += [f"90% intervals covered {found['coverage']:.0%}"] if "coverage" in found else []
    yield f"{title}, judged on {len(assessment.holdout):,} held-out entries: {'; '.join(scores)}."
    if not assessment.better:
        yield "  This fill is no better than the mean control: don't read anything into its values."
