"""Strong genetic interactions, which are the ones that a lab follows up."""

import numpy as np

THRESHOLDS = {"negative": -2.5, "positive": 2.0}
"""The conventional cut-offs for a strong interaction of each sign, on the scale of E-MAP S-scores."""

TINY = 1e-12
"""Guards against division by zero."""


def is_strong(scores: np.ndarray, thresholds: dict[str, float] = THRESHOLDS) -> dict[str, np.ndarray]:
    """For each sign, which scores are past its threshold."""
    return {"negative": scores < thresholds["negative"], "positive": scores > thresholds["positive"]}


def strong_scores(
    estimate: np.ndarray, lower: np.ndarray | None, upper: np.ndarray | None, thresholds: dict[str, float] = THRESHOLDS
) -> dict[str, np.ndarray]:
    """For each sign, scores that rise with the chance of a strong interaction. They rank, and aren't probabilities.

    A score is how far the estimate lies past the threshold. If there is an interval, that distance is divided
    by the interval's half-width on the threshold's side.
    """
    negative_margin = thresholds["negative"] - estimate
    positive_margin = estimate - thresholds["positive"]
    if lower is None or upper is None:
        return {"negative": negative_margin, "positive": positive_margin}
    return {
        "negative": negative_margin / np.maximum(estimate - lower, TINY),
        "positive": positive_margin / np.maximum(upper - estimate, TINY),
    }
