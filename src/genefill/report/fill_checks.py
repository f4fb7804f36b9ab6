"""The assessment's held-out entries: predictions against truth, and how often the intervals cover."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from genefill.filling.assessment import Assessment
from genefill.filling.core import Filling
from genefill.filling.held_out import HeldOutCounts, HeldOutTest, standard_error
from genefill.report.figures import WIDTH
from genefill.report.fill_part import PANEL_HEIGHT, Part, equal_bins
from genefill.scoring.figures.entries import Predictions, draw_fit
from genefill.scoring.figures.style import BLUE, GREY, key_below

PREDICTIONS = "Held-out predictions against truth"
CALIBRATION = "The intervals' calibration"
PROMISED_COVERAGE = 0.9
Z_95 = 1.96
"""The error bars are 95% intervals."""
MOST_BINS = 8
FEWEST_IN_BIN = 50
"""Entries. With fewer, a share near 90% is uncertain by more than ten points either way."""
COUNT_BINS = 12
"""They are of equal width on a logarithmic scale, since most held-out counts are small."""

NOTHING_HELD_OUT = "Nothing like the holes could be held out, so there is nothing to draw."
MODELLED = (
    "The scattered holes are {side}, so no observed value is like them: their accuracy is only the model's own "
    "expectation, which no figure can check."
)


class Coverage(NamedTuple):
    """The share of some entries that their intervals cover, and a 95% interval for that share."""

    share: float
    lowest: float
    highest: float


def predictions(filling: Filling, quantity: str) -> Part:
    tests = _real_tests(filling.assessment)
    sentences = _on_modelled_holes(filling)
    panels: dict[str, Callable[[Figure], None]] = {}
    for sort, test in tests.items():
        if test.counts is not None:
            panels[PREDICTIONS] = partial(draw_counts, test.counts)
            lost = "molecules were" if test.counts.thinned else "counts were"
            sentences.append(
                f"Some {lost} hidden from a separate fit, and {test.counts.cells} cells are drawn, taken at random. "
                "No count shows what a zero should have been, so this is the nearest check."
            )
            if test.counts.thinned:
                sentences.append("If the predictions are right on average, the diamonds lie on the dashed line.")
        else:
            panels[f"{PREDICTIONS}: {sort}"] = partial(draw_values, test, sort, quantity)
    if tests and filling.problem.kind != "counts":
        sentences.append(
            "These observed values were hidden from the models that predict them, and are the ones behind the table. "
            "Where a fill knows little it stays near the average, which makes a cloud flatter than the line."
        )
    return Part(PREDICTIONS, sentences or [NOTHING_HELD_OUT], panels)


def calibration(filling: Filling, quantity: str) -> Part:
    if filling.fit.lower is None:
        return Part(CALIBRATION, ["This solver gives no intervals."])
    if filling.problem.kind == "counts":
        return Part(CALIBRATION, ["The intervals are for expected counts, which held-out molecules can't check."])
    sentences = []
    if _on_modelled_holes(filling):
        sentences.append("The model's own draws would always confirm its intervals, so scattered holes get no check.")
    panels: dict[str, Callable[[Figure], None]] = {}
    for sort, test in _real_tests(filling.assessment).items():
        if "coverage" in test.metrics:
            for by in ("prediction", "width"):
                panels[f"Coverage by {by}: {sort}"] = partial(draw_coverage, test, sort, by, quantity)
    if panels:
        sentences.append(
            "A 90% interval should cover nine in ten held-out values, whatever the prediction and however wide it is. "
            "The bars allow for entries that were held out together, and one in twenty misses the line by chance."
        )
    return Part(CALIBRATION, sentences or [NOTHING_HELD_OUT], panels)


def _real_tests(assessment: Assessment) -> dict[str, HeldOutTest]:
    """Those with entries that were really held out, by the sort of hole that they stand for."""
    tests = {"Measured genes": assessment.scattered, "Unmeasured genes": assessment.unmeasured}
    return {sort: test for sort, test in tests.items() if test is not None and not test.is_modelled}


def _on_modelled_holes(filling: Filling) -> list[str]:
    test = filling.assessment.scattered
    if test is None or not test.is_modelled:
        return []
    assert filling.fit.censoring is not None
    return [MODELLED.format(side=filling.fit.censoring.side)]


def draw_values(test: HeldOutTest, sort: str, quantity: str, figure: Figure) -> None:
    assert test.judged is not None
    judged = test.judged.predictions
    draw_fit(Predictions(judged.truth, judged.estimate, quantity), None, {}, figure)
    figure.set_size_inches(WIDTH, PANEL_HEIGHT)
    figure.axes[0].set_title(f"{sort}: predicted against true\nEach dot is one hidden entry")


def draw_counts(counts: HeldOutCounts, figure: Figure) -> None:
    """Whole counts fall in stripes, whose means the eye can't judge, so those are drawn too."""
    quantity = "hidden count" if counts.thinned else "count"
    draw_fit(Predictions(counts.truth, counts.expected, quantity), None, {}, figure)
    figure.set_size_inches(WIDTH, PANEL_HEIGHT)
    axes = figure.axes[0]
    logs = np.log1p(counts.expected.clip(0))
    numbers = np.digitize(logs, np.linspace(0, logs.max(), COUNT_BINS + 1)[1:-1])
    bins = [numbers == number for number in np.flatnonzero(np.bincount(numbers) >= FEWEST_IN_BIN)]
    if bins:
        truths = [counts.truth[members].mean() for members in bins]
        expected = [counts.expected[members].mean() for members in bins]
        axes.plot(truths, expected, "D", color="black", markersize=3, label="mean truth in a bin of predictions")
        key_below(axes, markerscale=1.5)


def coverage_of(is_covered: np.ndarray, groups: np.ndarray) -> Coverage:
    """Wilson's interval, for as many independent entries as would give the cluster-robust standard error."""
    share = float(is_covered.mean())
    error = standard_error(is_covered.astype(float), groups)
    count = min(len(is_covered), share * (1 - share) / error**2) if error else len(np.unique(groups))
    weight = Z_95**2 / count
    middle = (share + weight / 2) / (1 + weight)
    half_width = Z_95 * np.sqrt((share * (1 - share) + weight / 4) / count) / (1 + weight)
    return Coverage(share, min(middle - half_width, share), max(middle + half_width, share))


def draw_coverage(test: HeldOutTest, sort: str, by: str, quantity: str, figure: Figure) -> None:
    """`by` is "prediction" or "width". Bins of the truth would mislead, since any interval misses the extremes."""
    assert test.judged is not None
    assert test.predictions is not None
    judged = test.judged.predictions
    places = judged.estimate if by == "prediction" else judged.upper - judged.lower
    bins = equal_bins(places, min(MOST_BINS, len(places) // FEWEST_IN_BIN))
    is_covered = test.predictions.is_covered
    shares, lowest, highest = np.transpose([coverage_of(is_covered[part], test.judged.groups[part]) for part in bins])

    figure.set_size_inches(WIDTH, PANEL_HEIGHT)
    axes = figure.subplots()
    middles = [np.median(places[part]) for part in bins]
    label = "share covered, with its 95% interval"
    axes.errorbar(middles, shares, (shares - lowest, highest - shares), fmt="o", color=BLUE, capsize=3, label=label)
    axes.axhline(PROMISED_COVERAGE, color=GREY, linewidth=1, label="the promised 90%")
    axes.set(
        title=f"{sort}: coverage by {by}\nEach dot is a bin of about {len(places) // len(bins):,} hidden entries",
        xlabel=f"median predicted {quantity}" if by == "prediction" else f"median width of the interval ({quantity})",
        ylabel="share of true values inside their interval",
        # As much room below the promise as above it, and more if that is needed.
        ylim=(min(lowest.min(), 2 * PROMISED_COVERAGE - 1) - 0.01, 1.01),
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(axis="y", steps=[1, 2, 5, 10])
    key_below(axes)
