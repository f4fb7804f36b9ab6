"""Strong genetic interactions, which are the ones that a lab follows up."""

import numpy as np

THRESHOLDS = {"negative": -2.5, "positive": 2.0}
"""On the scale of S-scores."""


def is_strong(scores: np.ndarray, thresholds: dict[str, float] = THRESHOLDS) -> dict[str, np.ndarray]:
    return {"negative": scores < thresholds["negative"], "positive": scores > thresholds["positive"]}


def strong_chances(
    estimate: np.ndarray, lower: np.ndarray | None, upper: np.ndarray | None, thresholds: dict[str, float] = THRESHOLDS
) -> dict[str, np.ndarray]:
    """Scores that rise with the chance of passing each threshold: how far past it, in the interval's reach."""
    if lower is None or upper is None:
        return {"negative": thresholds["negative"] - estimate, "positive": estimate - thresholds["positive"]}
    return {
        "negative": (thresholds["negative"] - estimate) / np.maximum(estimate - lower, 1e-12),
        "positive": (estimate - thresholds["positive"]) / np.maximum(upper - estimate, 1e-12),
    }
