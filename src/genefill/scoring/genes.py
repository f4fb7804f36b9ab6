"""What imputation does to genes: their spread, their zeros, and calls of differential expression."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from genefill.metrics import auroc
from genefill.scoring.base import Scores, Trial
from genefill.scoring.cell_sample import CellSample
from genefill.scoring.figures.cells import Variation, draw_dispersion, draw_zeros
from genefill.support.errors import Refusal
from genefill.support.options import Count

ZERO_BELOW = 0.5
"""An imputed count below this is taken as a zero, as in the McImpute paper."""

EXPRESSED_BINS = 9
"""The genes with some bulk expression fall into this many bins of equal size. With those that have none, it is ten."""

FALSE_DISCOVERY_RATE = 0.05
"""The conventional rate at which a gene is called differentially expressed, by Benjamini and Hochberg's method."""

RANKED_DECIMALS = 4
"""Values are rounded before ranking, so that one that is the same in all cells isn't ranked by its rounding error."""


@dataclass(frozen=True)
class Dispersion:
    """Each gene's coefficient of variation against its mean.

    Poisson sampling alone gives a coefficient of 1/√mean. `cv_over_poisson` is the median gene's ratio to that.

    Args:
        most_cells: Of more cells than this, a seeded sample is scored.
    """

    most_cells: Count = 2000

    needs = ("estimate", "counts")

    def score(self, trial: Trial) -> Scores:
        sample = CellSample.of(trial, self.most_cells)
        before = _variation(sample.before / sample.size_factors)
        after = _variation(sample.after / sample.size_factors)
        cv_over_poisson = np.nan
        if len(after.mean):
            cv_over_poisson = float(np.median(after.coefficient * np.sqrt(after.mean)))
        return Scores(
            metrics={"cv_over_poisson": cv_over_poisson},
            figures={"dispersion": partial(draw_dispersion, {"Before": before, "After": after})},
        )


def _variation(normalized_counts: np.ndarray) -> Variation:
    mean = normalized_counts.mean(axis=0)
    standard_deviation = normalized_counts.std(axis=0)
    varies = standard_deviation > 0
    return Variation(mean[varies], standard_deviation[varies] / mean[varies])


@dataclass(frozen=True)
class Zeros:
    """The share of values under 0.5, by bin of bulk expression. Bin 0 has the genes with no bulk expression.

    If it is known which genes are off in which type, `silent_level` is their mean estimate there, over their
    mean estimate in the other types.

    Args:
        most_cells: Of more cells than this, a seeded sample is scored.
    """

    most_cells: Count = 2000

    needs = ("estimate", "counts", "bulk")
    reads = ("silent", "labels")
    genes_in = "columns"

    def score(self, trial: Trial) -> Scores:
        sample = CellSample.of(trial, self.most_cells)
        truths = trial.dataset.truths
        bulk = pd.Series(truths["bulk"])
        by_gene = pd.DataFrame(
            {
                "bulk": bulk,
                "before": (sample.before < ZERO_BELOW).mean(axis=0),
                "after": (sample.after < ZERO_BELOW).mean(axis=0),
            }
        )
        by_bin = by_gene.groupby(_expression_bins(bulk)).mean()
        metrics = {"zeros_where_unexpressed": by_bin.after.get(0, np.nan), "zeros_where_high": by_bin.after.iloc[-1]}
        if "silent" in truths:
            metrics["silent_level"] = _silent_level(sample, truths["silent"])
        figures = {"zeros": partial(draw_zeros, by_bin, ZERO_BELOW)}
        return Scores(metrics=metrics, tables={"zeros": by_bin}, figures=figures)


def _expression_bins(bulk: pd.Series) -> pd.Series:
    """Each gene's bin. A gene whose bulk expression is unknown gets NaN."""
    quantiles = bulk[bulk > 0].rank(pct=True)
    bins = np.ceil(quantiles * EXPRESSED_BINS).reindex(bulk.index)
    return bins.mask(bulk == 0, 0).rename("bin")


def _silent_level(sample: CellSample, silent: pd.DataFrame) -> float:
    """`silent` is types × genes, and true where a gene is off. Only genes that are on in some type count."""
    is_off = silent.loc[sample.labels].to_numpy()
    switched_genes = is_off.any(axis=0) & ~is_off.all(axis=0)
    estimate = sample.after[:, switched_genes]
    is_off = is_off[:, switched_genes]
    return estimate[is_off].mean() / estimate[~is_off].mean()


@dataclass(frozen=True)
class Differential:
    """Wilcoxon rank-sum tests between two types, scored against the genes that are known to differ.

    `false_calls` is the share of the other genes that are called too, at a false discovery rate of 5%.

    Args:
        types: The two labels. ``None`` is the first two in alphabetical order.
        most_cells: Of more cells than this, a seeded sample is scored.
    """

    types: tuple[str, str] | None = None
    most_cells: Count = 2000

    needs = ("estimate", "counts", "labels", "differential")
    genes_in = "columns"

    def score(self, trial: Trial) -> Scores:
        from scipy.stats import false_discovery_control

        sample = CellSample.of(trial, self.most_cells)
        differs = trial.dataset.truths["differential"]
        in_first, in_second = self._cells_to_compare(sample.labels)
        metrics = {}
        for prefix, counts in (("before_", sample.before), ("", sample.after)):
            expression = sample.log_normalized(counts).round(RANKED_DECIMALS)
            p_values = _rank_sum_p_values(expression[in_first], expression[in_second])
            is_called = false_discovery_control(p_values) < FALSE_DISCOVERY_RATE
            metrics[f"{prefix}differential_auroc"] = auroc(differs, -p_values)
            metrics[f"{prefix}false_calls"] = np.mean(is_called[~differs])
        metrics["added_false_calls"] = metrics["false_calls"] - metrics["before_false_calls"]
        return Scores(metrics=metrics)

    def _cells_to_compare(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which cells are of the first type, and which of the second."""
        present = np.unique(labels).tolist()
        types = self.types or present[:2]
        if len(types) < 2 or not set(types).issubset(present):
            raise Refusal(f"two types are needed to compare, and the cells have {', '.join(present)}")
        return labels == types[0], labels == types[1]


def _rank_sum_p_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A p-value for each gene. It is 1 for a gene that is the same in all cells."""
    from scipy.stats import mannwhitneyu

    with np.errstate(invalid="ignore", divide="ignore"):
        p_values = mannwhitneyu(first, second, method="asymptotic").pvalue
    return np.nan_to_num(p_values, nan=1.0)
