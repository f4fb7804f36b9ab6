"""What imputation does to genes: their spread, their zeros, and calls of differential expression."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genefill import metrics
from genefill.scoring.base import Scores, Trial
from genefill.scoring.cells import Sample
from genefill.scoring.enrichment import ALPHA
from genefill.support.errors import Refusal
from genefill.support.options import Count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ZERO_BELOW, BINS = 0.5, 10


@dataclass(frozen=True)
class Dispersion:
    """Each gene's coefficient of variation against its mean. Sampling alone gives mean^(−1/2)."""

    most_cells: Count = 2000

    needs = ("estimate", "counts")

    def score(self, trial: Trial) -> Scores:
        sample, points = Sample.of(trial, self.most_cells), {}
        for title, counts in (("before", sample.before), ("after", sample.after)):
            mean, spread = (summary(counts / sample.factors, axis=0) for summary in (np.mean, np.std))
            points[title] = mean[spread > 0], spread[spread > 0] / mean[spread > 0]
        mean, variation = points["after"]
        excess = float(np.median(variation * np.sqrt(mean))) if len(mean) else np.nan
        return Scores({"cv_over_poisson": excess}, figures={"dispersion": partial(_draw_dispersion, points)})


def _draw_dispersion(points: dict[str, tuple[np.ndarray, np.ndarray]], figure: "Figure") -> None:
    figure.set_size_inches(9, 4.2)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (title, (mean, variation)) in zip(panels, points.items(), strict=True):
        axes.plot(np.log10(mean), np.log10(variation), ".", markersize=2, alpha=0.4)
        axes.axline((0, 0), slope=-0.5, color="grey", label="Poisson")
        axes.set(title=f"{title} imputation", xlabel="log10 mean", ylabel="log10 CV")
    axes.legend(frameon=False)


@dataclass(frozen=True)
class Zeros:
    """The share of values under 0.5 by bin of bulk expression. The first bin is the genes with none.

    If it is known which genes are off in which type, `silent_level` is their mean estimate there, over their
    mean estimate in the other types.
    """

    most_cells: Count = 2000

    needs = ("estimate", "counts", "bulk")
    reads = ("silent", "labels")

    def score(self, trial: Trial) -> Scores:
        sample, truths = Sample.of(trial, self.most_cells), trial.dataset.truths
        bulk = pd.Series(truths["bulk"])
        bins = np.ceil(bulk[bulk > 0].rank(pct=True) * (BINS - 1)).reindex(bulk.index).mask(bulk == 0, 0)
        shares = {title: (getattr(sample, title) < ZERO_BELOW).mean(axis=0) for title in ("before", "after")}
        table = pd.DataFrame({"bulk": bulk, **shares}).groupby(bins.rename("bin")).mean()
        found = {"zeros_where_unexpressed": table.after.get(0, np.nan), "zeros_where_high": table.after.iloc[-1]}
        if "silent" in truths:
            off = truths["silent"].loc[sample.labels].to_numpy()
            switched = ~off.all(axis=0) & off.any(axis=0)
            after, off = sample.after[:, switched], off[:, switched]
            found["silent_level"] = after[off].mean() / after[~off].mean()
        return Scores(found, {"zeros": table}, {"zeros": partial(_draw_zeros, table)})


def _draw_zeros(table: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.plot(table.index, table[["before", "after"]], "o-", label=["before imputation", "after imputation"])
    axes.set(xlabel="bin of bulk expression (0: none)", ylabel="share of zeros", ylim=(0, 1.02))
    axes.legend(frameon=False)


@dataclass(frozen=True)
class Differential:
    """Wilcoxon rank-sum tests between two types, against the genes known to differ.

    A false call is a gene that doesn't differ, at a false discovery rate of 5%.

    Args:
        types: The two labels. ``None`` is the first two in alphabetical order.
    """

    types: tuple[str, str] | None = None
    most_cells: Count = 2000

    needs = ("estimate", "counts", "labels", "differential")

    def score(self, trial: Trial) -> Scores:
        from scipy import stats

        sample, differs = Sample.of(trial, self.most_cells), trial.dataset.truths["differential"]
        groups = [sample.labels == name for name in self.types or np.unique(sample.labels)[:2]]
        if len(groups) < 2 or not all(group.any() for group in groups):
            raise Refusal(f"two types are needed to compare, and the cells have {', '.join(np.unique(sample.labels))}")
        found = {}
        for prefix, counts in (("before_", sample.before), ("", sample.after)):
            # Rounded, so that a value that is the same in all cells isn't ranked by its rounding error.
            first, second = (sample.logged(counts)[group].round(4) for group in groups)
            with np.errstate(invalid="ignore", divide="ignore"):
                p = np.nan_to_num(stats.mannwhitneyu(first, second, method="asymptotic").pvalue, nan=1.0)
            found[f"{prefix}differential_auroc"] = metrics.auroc(differs, -p)
            found[f"{prefix}false_calls"] = np.mean(stats.false_discovery_control(p)[~differs] < ALPHA)
        return Scores(found | {"added_false_calls": found["false_calls"] - found["before_false_calls"]})
