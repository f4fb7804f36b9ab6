"""Holes that the selection model must not explain by low values, since something else explains them better."""

import numpy as np
from scipy import special

BLOCK_NEIGHBOURS = 40
BLOCK_SHARE = 0.9
"""A pair is in an unscreened block if this share of each gene's pairs with the other's 40 most like genes are holes.
Two large complexes that are lethal together make a smaller block."""
LONGEST_COMPARED = 7000
"""Genes are compared pair by pair only up to this many."""

ABUNDANT_QUANTILE = 0.75
FEWEST_ABUNDANT = 25
POOR_EXCESS = 0.35
"""A sample is poor if, of the most abundant quarter of the rows, it lacks this share more than the median one does."""

LEVEL_BINS = 20
PATCHY_CHANCE = 0.02
"""A row is patchy if the median row of its twentieth of the levels has as many holes with less than this chance."""


def unscreened_blocks(holes: np.ndarray) -> np.ndarray:
    """In a screen, the holes in solid blocks. Even the sickest genes have more pairs that could be measured."""
    if not 2 * BLOCK_NEIGHBOURS < min(holes.shape) <= max(holes.shape) <= LONGEST_COMPARED:
        return np.zeros_like(holes)
    return holes & _lacks_like_columns(holes) & _lacks_like_columns(holes.T).T


def _lacks_like_columns(holes: np.ndarray) -> np.ndarray:
    """True where the row has holes in nearly all the columns whose own holes are most like this column's."""
    as_numbers = holes.astype(np.float32)
    counts = as_numbers.sum(axis=0)
    differences = counts[:, None] + counts - 2 * as_numbers.T @ as_numbers
    nearest = np.argpartition(differences, BLOCK_NEIGHBOURS, axis=0)[:BLOCK_NEIGHBOURS]
    is_near = np.zeros_like(differences)
    np.put_along_axis(is_near, nearest, 1, axis=0)
    return as_numbers @ is_near >= BLOCK_SHARE * BLOCK_NEIGHBOURS


def patchy_rows(holes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The rows that have far more holes than others of their level, as proteins with few peptides do."""
    samples = holes.shape[1]
    counts = holes.sum(axis=1)
    usual_rates = np.empty(len(holes))
    for alike in np.array_split(np.argsort(levels), min(LEVEL_BINS, len(holes))):
        usual_rates[alike] = max(np.median(counts[alike]), 0.5) / samples
    return (special.bdtrc(counts - 1, samples, usual_rates) < PATCHY_CHANCE) & (counts < samples)


def poor_columns(holes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For a sample that lacks many even of the most abundant rows, as a failed run does, that share. Others get 0."""
    abundant = holes[levels >= np.quantile(levels, ABUNDANT_QUANTILE)]
    if len(abundant) < FEWEST_ABUNDANT:
        return np.zeros(holes.shape[1])
    rates = abundant.sum(axis=0) / (len(abundant) + 1)
    return np.where(rates > np.median(rates) + POOR_EXCESS, rates, 0)
