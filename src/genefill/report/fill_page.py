"""One self-contained page that shows a fill, from the fit and the assessment that were already made."""

import warnings
from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from genefill.filling.core import Filling
from genefill.filling.shortlist import precisions, shortlist
from genefill.numerics.scale import WorkingScale
from genefill.report import account, fill_checks, fill_levels, fill_matrix
from genefill.report.fill_part import Part, quantity_on
from genefill.report.template import rendered
from genefill.runs.completion import Completion, Request
from genefill.runs.run_folder import drawn
from genefill.support.errors import Refusal

CANDIDATES = "The top candidates"
CANDIDATES_SHOWN = 15
"""About as many rows as are read at a glance. `--candidates` writes them all."""
DPI = 220
"""This gives a heat map's every row a pixel, and keeps text sharp on a phone."""
FONT_SIZE = 9
"""Points. With the title no larger, a panel's text fits its width and can be read on a phone."""


def write_fill_page(request: Request, done: Completion, path: Path) -> None:
    page = rendered(
        "fill_page.html",
        title=f"The fill of {request.file.path.name}",
        verdict=account.verdict(done),
        accuracy=account.accuracy_table(done),
        what_was_read=account.what_was_read(request, done),
        assumptions=account.assumptions(request, done),
        notes=done.filling.notes,
        rows=_rows_of_parts(request, done) if done.filled else [],
        png=_png,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _rows_of_parts(request: Request, done: Completion) -> list[list[Part]]:
    """The parts in one row stand side by side on a wide screen."""
    filling = done.filling
    problem = filling.problem
    if problem.kind == "counts":
        quantity = "count"
        matrix = fill_matrix.of_counts(filling)
        levels = fill_levels.of_counts(problem)
    else:
        working = _working_scale(done)
        quantity = quantity_on(working, problem.kind)
        filled = working.forward(filling.values)
        matrix = fill_matrix.of_values(filling, filled, quantity)
        levels = fill_levels.of_values(problem, filled, quantity)

    rows = [
        [matrix],
        [levels, fill_checks.predictions(filling, quantity)],
        [fill_checks.calibration(filling, quantity)],
    ]
    if problem.kind == "interactions":
        rows.append([_candidates(filling, request.thresholds)])
    return rows


def _working_scale(done: Completion) -> WorkingScale:
    """Choosing it is slow on a large matrix, so a test's is used if there was one."""
    assessment = done.filling.assessment
    test = assessment.scattered or assessment.unmeasured
    if test is not None and test.judged is not None:
        return test.judged.working
    problem = done.filling.problem
    return WorkingScale.of(problem.values, problem.symmetric, done.scale)


def _candidates(filling: Filling, thresholds: dict[str, float]) -> Part:
    try:
        top = shortlist(filling, thresholds, CANDIDATES_SHOWN)
    except Refusal as refusal:
        return Part(CANDIDATES, [f"There is no list, since {refusal}."])
    if top.empty:
        return Part(CANDIDATES, ["There is no list, since no pair of two genes was filled."])

    has_intervals = "lower" in top
    table = [["pair", "sign", "chance", "fill", *(["90% interval"] if has_intervals else [])]]
    for pair in top.itertuples():
        row = [
            f"{pair.gene_a}\N{NO-BREAK SPACE}× {pair.gene_b}",
            pair.sign,
            _chance(pair.probability),
            f"{pair.estimate:.3g}",
        ]
        if has_intervals:
            row.append(f"{pair.lower:.3g} to {pair.upper:.3g}")
        table.append(row)
    opening = (
        f"These unmeasured pairs have the best chance of a score below {thresholds['negative']:g} or above "
        f"{thresholds['positive']:g}, in the file's units."
    )
    return Part(CANDIDATES, [opening, *account.on_shortlist(precisions(filling, thresholds), thresholds)], table=table)


def _chance(probability: float) -> str:
    """Rounding must not make a pair look certain, or impossible."""
    text = f"{probability:.0%}"
    return {"100%": ">99%", "0%": "<1%"}.get(text, text)


def _png(draw: Callable[[Figure], None]) -> str:
    """The figure in base64. Thousands of dots would make a vector image large and slow."""
    image = BytesIO()
    with matplotlib.rc_context({"font.size": FONT_SIZE, "axes.titlesize": FONT_SIZE}), warnings.catch_warnings():
        # A character that the font lacks is drawn as a box, which says so well enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        drawn(draw).savefig(image, format="png", dpi=DPI)
    return b64encode(image.getvalue()).decode()
