"""The words that tell a user about a fill. The command prints them, and its page shows them."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from genefill.data.layers import MAIN_LAYER
from genefill.filling.held_out import HeldOutTest
from genefill.filling.shortlist import Precision
from genefill.io.cells import MISSING
from genefill.runs.completion import Completion, Request
from genefill.runs.titles import nested_word
from genefill.support.display import number

SCORE_NAMES = {"poisson_deviance": "Poisson deviance", "rmse": "RMSE", "log_rmse": "RMSE of logs", "pearson": "Pearson"}
"""The metrics that are printed, in this order."""
UNPRINTED_SETTINGS = ("_target_", "kinds", "files", "version", "time_limit", "space", "why")
"""The run records these. Most say how an adapter runs its method, the chosen values stand for a search space, and why
`auto` chose its models takes a sentence."""
WIDEST_SETTING = 80
"""Characters. A command may be a whole script."""


def what_was_read(request: Request, done: Completion) -> Iterator[str]:
    dataset = done.source.dataset
    yield f"Read {request.file.path}: {dataset}."
    yield _solver_line(request, done)
    for name, count in done.filling.covered.items():
        yield f"The prior {name} covers {count:,} of {len(dataset.genes):,} genes."


def verdict(done: Completion) -> str:
    if done.filled:
        return f"Verdict: {done.filling.assessment.verdict}."
    reason = "the solver gives no estimate" if done.filling.fit.estimate is None else "the matrix has no holes"
    return f"Nothing was filled, since {reason}."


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


def assumptions(request: Request, done: Completion) -> Iterator[str]:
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


def accuracy_table(done: Completion) -> list[list[str]]:
    """The headings and the rows, with a column for each sort of hole that was judged. It is empty if none was."""
    assessment = done.filling.assessment
    if not assessment.metrics:
        return []
    title = "Counts" if done.source.dataset.kind == "counts" else "Measured genes"
    if assessment.scattered is not None and assessment.scattered.is_modelled:
        title = "Expected by the model"
    tests = {title: assessment.scattered}
    tests["Unmeasured genes"] = assessment.unmeasured
    columns = {title: _figures(test) for title, test in tests.items() if test is not None}
    names = max(columns.values(), key=len)
    rows = [["", *columns]]
    rows += [[name, *(column.get(name, "n/a") for column in columns.values())] for name in names]
    return rows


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


def on_shortlist(precisions: dict[str, Precision], thresholds: dict[str, float]) -> Iterator[str]:
    if not precisions:
        yield "The candidates' probabilities are the model's own, since no observed pair is like the missing ones."
    top = sum(precision.pairs for precision in precisions.values())
    if not top:
        return
    for sign, precision in precisions.items():
        found = f"none of the list's first {top}"
        if precision.pairs:
            found = f"{precision.pairs} of the list's first {top}, with an expected precision of {precision.at_top:.0%}"
        yield f"Strong {sign} (past {thresholds[sign]:g}): {found}; base rate {precision.base_rate:.1%}."
