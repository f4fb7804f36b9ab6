"""How far each gene moves in the samples where a regulator is pushed from its usual level.

A regression on absolute errors ignores a few outlying samples. In a screen those are the ones that show an edge.
"""

import numpy as np

TILT = 1.5
"""A sample's weight is e^TILT times as large for each standard deviation that the regulator is pushed."""
TRUST_IN_TARGETS = 2.0
"""Being told which samples perturb a regulator counts this many times as much as its values do."""
CLEARLY_LESS_CROWDED = 0.5
"""Genes are taken to be pushed up only if their highs share samples less than this much as often as their lows."""
EXTREME_TILT = 3.0
"""This tilt puts most of a gene's weight on its one or two most extreme samples."""
ROUNDING_ERROR = 1e-9
"""Weights that vary by less than this are the same for all samples."""


def responses(regulators: np.ndarray, targets: np.ndarray, perturbed: np.ndarray | None) -> np.ndarray:
    """Regulators × targets z-scores, which are positive where the target moves the same way as the regulator.

    Args:
        regulators, targets: Samples × genes, standardised. A target is NaN where it is missing.
        perturbed: Samples × regulators, true where the sample is known to perturb the regulator.
    """
    side = _pushed_side(regulators)
    contrasts = side * _as_contrasts(_tilted(side * regulators, TILT))
    if perturbed is not None:
        told = _as_contrasts(perturbed.astype(float))
        # Each regulator's own values show whether it was activated or knocked out.
        was_activated = np.sum(told * regulators, axis=0) > 0
        contrasts = _as_contrasts(contrasts + TRUST_IN_TARGETS * np.where(was_activated, told, -told))
    return contrasts.T @ np.nan_to_num(targets)


def excess_kurtosis(standardized: np.ndarray) -> float:
    """How much of the genes' variance lies in a few samples. It is 0 for Gaussian values, and never less."""
    return max(float(np.mean(standardized**4)) - 3, 0)


def _pushed_side(regulators: np.ndarray) -> int:
    """−1 if genes are pushed down, as in most screens, and +1 if they are clearly pushed up.

    Genes are perturbed in samples of their own, while the genes that respond to one of them all peak in its samples.
    """
    if _crowding(regulators) < CLEARLY_LESS_CROWDED * _crowding(-regulators):
        return 1
    return -1


def _crowding(values: np.ndarray) -> float:
    """About how many pairs of genes have their highest value in the same sample."""
    weights = _tilted(values, EXTREME_TILT)
    weights /= weights.sum(axis=0)
    return float(np.sum(weights.sum(axis=1) ** 2) - np.sum(weights**2))


def _tilted(values: np.ndarray, tilt: float) -> np.ndarray:
    """Weights that grow exponentially with the values, to 1 at each gene's highest."""
    return np.exp(tilt * (values - values.max(axis=0)))


def _as_contrasts(weights: np.ndarray) -> np.ndarray:
    """Each column with a sum of 0 and a length of 1, so that its product with standardised noise is a z-score."""
    centered = weights - weights.mean(axis=0)
    lengths = np.linalg.norm(centered, axis=0)
    return np.divide(centered, lengths, out=np.zeros_like(centered), where=lengths > ROUNDING_ERROR)
