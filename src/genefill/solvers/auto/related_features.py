"""What a related matrix says of a row that has no values here."""

import numpy as np

from genefill.numerics.kernels import raised, tempered
from genefill.solvers.auto.features import Features, Matrices
from genefill.solvers.auto.limits import LONGEST_KERNEL
from genefill.solvers.auto.profile_features import PROFILE_POWER, positive_correlations, summing_to_one
from genefill.solvers.auto.related import Smoothed

KERNEL_PENALTIES = (0.3, 3.0)
"""Of the kernel ridge regression: one for a matrix that is much like this one, and one for a distant one."""

LINEAR_PENALTIES = (0.003, 0.3)
"""The same for the linear regression, as shares of the sum of squares of a column of the profiles."""


def related_features(
    filled: np.ndarray, sources: np.ndarray, targets: np.ndarray, columns: np.ndarray, smoothed: Smoothed
) -> Features:
    """As `prior_features`. Each estimate is the related values' trend, plus a regression of what that leaves."""
    visible = np.where(np.outer(sources, columns), filled, np.nan)
    means = filled[sources].mean(axis=0)
    trend = smoothed.trend(visible - means)
    in_both = sources & smoothed.related.known_rows
    if in_both.any():
        sources = in_both
    residuals = (filled - means - trend)[np.ix_(sources, columns)]
    offsets = residuals.mean(axis=0)
    residuals = residuals - offsets
    is_known = smoothed.related.known_rows[targets, None]
    base = means[columns] + is_known * (trend[np.ix_(targets, columns)] + offsets)

    estimates = {"trend": base}
    others = {what: matrix[np.ix_(targets, columns)] for what, matrix in smoothed.of_entries.items()}
    components = smoothed.row_components - smoothed.row_components[sources].mean(axis=0)
    for penalty in LINEAR_PENALTIES:
        gram = components[sources].T @ components[sources]
        slopes = _ridge(gram, components[sources].T @ residuals, penalty * np.count_nonzero(sources))
        estimates[f"regression {penalty}"] = base + is_known * (components[targets] @ slopes)
    if len(filled) <= LONGEST_KERNEL:
        kernel = smoothed.row_kernel
        for penalty in KERNEL_PENALTIES:
            weights = _ridge(kernel[np.ix_(sources, sources)], kernel[np.ix_(sources, targets)], penalty).T
            estimates[f"ridge {penalty}"] = base + weights @ residuals
        others |= _by_similar_rows(filled, sources, targets, columns, smoothed, weights)

    others["has the row"] = is_known.astype(np.float32)
    if smoothed.row_profiles.size:
        others["row spread"] = smoothed.row_profiles[targets].std(axis=1, keepdims=True)
    if "value" in others:
        correlations = positive_correlations(filled[np.ix_(sources, columns)].T)
        similar_columns = summing_to_one(raised(correlations, PROFILE_POWER))
        others["value in similar columns"] = others["value"] @ similar_columns.T
    return Features(estimates, others)


def _by_similar_rows(
    filled: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    columns: np.ndarray,
    smoothed: Smoothed,
    weights: np.ndarray,
) -> Matrices:
    """How large a row's values are, and how well the two matrices agree in it, as its neighbours' `weights` suggest."""
    known = filled[np.ix_(sources, columns)]
    sizes = np.abs(known)
    features = {"ridge of sizes": weights @ (sizes - sizes.mean(axis=0))}
    if smoothed.of_entries:
        values = smoothed.of_entries["value"]
        given = values[np.ix_(sources, columns)]
        of_rows = np.sum(tempered(known) * tempered(given), axis=1, keepdims=True)
        of_columns = np.sum(tempered(known.T) * tempered(given.T), axis=1)
        own_values = values[np.ix_(targets, columns)]
        features["value × row's agreement"] = own_values * (weights @ (of_rows - of_rows.mean()))
        features["value × column's agreement"] = own_values * of_columns
    if smoothed.related.symmetric:
        profiles = tempered(smoothed.row_profiles)
        features["correlation of the pair"] = profiles[targets] @ profiles[columns].T
    return features


def _ridge(gram: np.ndarray, products: np.ndarray, penalty: float) -> np.ndarray:
    return np.linalg.solve(gram + np.float32(penalty) * np.eye(len(gram), dtype=np.float32), products)
