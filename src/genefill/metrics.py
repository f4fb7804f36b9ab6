"""Measures of how well predictions agree with the truth. A metric that is undefined is NaN.

The two areas under curves agree with scikit-learn's, whose import would take longer than most solves.
"""

from collections.abc import Container

import numpy as np

_HEADLINES = ("poisson_deviance", "log_nmse", "pearson", "ari", "aupr", "relative_error", "leave_one_out_error")
"""The metrics that can sum up a run, in order of preference."""

_HIGHER_IS_BETTER = (
    "_pearson",
    "_ari",
    "_aupr",
    "_auroc",
    "_precision",
    "_precision_ratio",
    "_recovery",
    "_silhouette",
    "_separability",
    "_converged",
    "_removed",
)
"""The last words of the metrics that should be high. The underscore makes each match whole words only."""

_LOWER_IS_BETTER = ("rmse", "nmse", "mae", "deviance", "error", "seconds", "width", "false_calls", "false_discoveries")
"""The endings of the metrics that should be low. They may end a longer word, as "rmse" ends "nrmse"."""

ROUNDING_ERROR = 1e-12
"""Values that differ by less than this share of their size count as equal. Their noise would correlate at random."""


def direction(metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if neither. The end of a metric's name decides."""
    if f"_{metric}".endswith(_HIGHER_IS_BETTER):
        return 1
    if metric.endswith(_LOWER_IS_BETTER):
        return -1
    return 0


def headline(names: Container[str]) -> str | None:
    """The one metric that best sums up a run that has these."""
    for name in _HEADLINES:
        if name in names:
            return name
    return None


def errors(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Every entry-wise metric, by name."""
    return {
        "pearson": pearson(truth, predicted),
        "nrmse": nrmse(truth, predicted),
        "rmse": rmse(truth, predicted),
        "mae": mae(truth, predicted),
        "nmse": nmse(truth, predicted),
    }


def pearson(truth: np.ndarray, predicted: np.ndarray) -> float:
    if _is_constant(truth) or _is_constant(predicted):
        return np.nan
    return float(np.corrcoef(truth, predicted)[0, 1])


def rmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(np.abs(truth - predicted)))


def nrmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The RMSE over the truth's standard deviation. Predicting the truth's mean scores 1."""
    if _is_constant(truth):
        return np.nan
    return rmse(truth, predicted) / float(np.std(truth))


def nmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The sum of squared errors over the truth's sum of squares. Predicting zeros scores 1."""
    if not truth.any():
        return np.nan
    return float(np.sum((truth - predicted) ** 2) / np.sum(truth**2))


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.ptp(values) <= ROUNDING_ERROR * np.abs(values).max())


def aupr(is_true: np.ndarray, scores: np.ndarray) -> float:
    """The area under the precision-recall curve, as average precision. The order of tied items doesn't matter."""
    if not is_true.any() or not np.isfinite(scores).all():
        return np.nan
    true_counts, false_counts = _counts_by_score(is_true, scores)
    precisions = np.cumsum(true_counts) / np.cumsum(true_counts + false_counts)
    return float(np.average(precisions, weights=true_counts))


def auroc(is_true: np.ndarray, scores: np.ndarray) -> float:
    """The area under the ROC curve: the chance that a true item outranks a false one, with a tie as a half."""
    if is_true.all() or not is_true.any() or not np.isfinite(scores).all():
        return np.nan
    true_counts, false_counts = _counts_by_score(is_true, scores)
    true_above = np.cumsum(true_counts) - true_counts / 2
    return float(np.average(true_above, weights=false_counts) / true_counts.sum())


def _counts_by_score(is_true: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of true and of false items at each distinct score, from the highest down."""
    _, level_of_item, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    true_counts = np.bincount(level_of_item, weights=is_true)
    return true_counts[::-1], (sizes - true_counts)[::-1]
