"""Entry-wise agreement of predictions with the truth. A metric that is undefined is NaN."""

from collections.abc import Container

import numpy as np

_HEADLINES = ("poisson_deviance", "log_nmse", "pearson", "ari", "aupr", "relative_error", "leave_one_out_error")
_HIGHER = ("pearson", "ari", "aupr", "auroc", "precision", "precision_ratio", "recovery", "silhouette", "separability")
_LOWER = ("rmse", "nmse", "mae", "deviance", "error", "seconds", "width", "false_calls")


def direction(metric: str) -> int:
    """1 if higher is better, -1 if lower is, and 0 if neither: a metric is named for what it ends in."""
    last = f"_{metric}"
    return last.endswith(tuple(f"_{name}" for name in (*_HIGHER, "converged"))) - last.endswith(_LOWER)


def headline(names: Container[str]) -> str | None:
    """The one metric that best sums up a run that has these."""
    return next((name for name in _HEADLINES if name in names), None)


def errors(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {metric.__name__: metric(truth, predicted) for metric in (pearson, nrmse, rmse, mae, nmse)}


def pearson(truth: np.ndarray, predicted: np.ndarray) -> float:
    if _constant(truth) or _constant(predicted):
        return np.nan
    return float(np.corrcoef(truth, predicted)[0, 1])


def rmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((truth - predicted) ** 2)))


def mae(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(np.abs(truth - predicted)))


def nrmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The RMSE over the truth's standard deviation: 1 is as good as knowing its mean."""
    return np.nan if _constant(truth) else rmse(truth, predicted) / float(np.std(truth))


def nmse(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The squared error over the truth's own squares: 1 is as good as zeros."""
    return float(np.sum((truth - predicted) ** 2) / np.sum(truth**2)) if truth.any() else np.nan


def _constant(values: np.ndarray) -> bool:
    """Equal but for rounding, which would otherwise correlate at random."""
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def ranking_curve(is_true: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of true and of all items at or above each distinct score, from the highest down."""
    _, level = np.unique(-scores, return_inverse=True)
    return np.cumsum(np.bincount(level, is_true)), np.cumsum(np.bincount(level))


def aupr(is_true: np.ndarray, scores: np.ndarray) -> float:
    """Average precision. Tied items are taken together, so their order can't matter."""
    if not is_true.any():
        return np.nan
    true, taken = ranking_curve(is_true, scores)
    return float(np.diff(true, prepend=0) @ (true / taken) / true[-1])


def auroc(is_true: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a true item outranks a false one, with a tie as a half."""
    if is_true.all() or not is_true.any():
        return np.nan
    true, taken = (np.append(0, counts) for counts in ranking_curve(is_true, scores))
    return float(np.trapezoid(true / true[-1], (taken - true) / (taken - true)[-1]))
