"""Groups of samples, such as conditions, and the genes that are absent from a whole one."""

import numpy as np
from scipy import special
from scipy.spatial.distance import squareform

from genefill.numerics.levels import fit_levels

LEAST_CORRELATION = 0.25
"""Samples are taken for one group if their deviations from the genes' levels correlate this much on average."""
MOST_SAMPLES = 1000
"""Groups are looked for only among this many samples, since that compares all pairs."""
FEWEST_MEMBERS = 2
"""One hole is no absence from a group."""
FEWEST_ABSENCES = 3
"""Groups that were only inferred must be lacking this often."""
BEYOND_CHANCE = 1e-4
"""Absences from whole groups count if they are twice what chance gives, and chance gives as many this rarely."""
LEAST_SHARE_OF_HOLES = 0.7
"""They must also be this share of their rows' holes, or the group is only part of a missing block."""
WELL_MEASURED = 0.75
LEAST_PRESENT = 0.25
"""A row may be off in some groups if it has this share of its other values, and this share of all its values."""
LARGE_ABSENCE = 0.3
"""A row that lacks this share of the samples, and no other, is hardly just patchy."""
MOST_ROWS_OFF = 0.15
"""Few genes are switched off in a condition. If more rows than this lack a group, it is a batch that missed them."""


def infer_groups(values: np.ndarray) -> np.ndarray:
    """A number for each column, by average linkage. Holes count as no deviation."""
    from scipy.cluster import hierarchy  # slow to import

    samples = values.shape[1]
    if not FEWEST_MEMBERS < samples <= MOST_SAMPLES:
        return np.full(samples, -1)
    deviations = np.nan_to_num(values - fit_levels(values, symmetric=False).matrix())
    profiles = deviations / np.maximum(np.linalg.norm(deviations, axis=0), np.finfo(float).tiny)
    distances = squareform(np.maximum(1 - profiles.T @ profiles, 0), checks=False)
    return hierarchy.fcluster(hierarchy.average(distances), 1 - LEAST_CORRELATION, "distance")


def membership_of(groups: np.ndarray) -> np.ndarray:
    """Columns × groups, true where the column is in the group. A negative number is no group."""
    numbers, sizes = np.unique(groups[groups >= 0], return_counts=True)
    return groups[:, None] == numbers[sizes >= FEWEST_MEMBERS]


def absences(observed: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """Rows × groups, true where a row has values but none in the group. A group with no value at all is left out."""
    counts = observed.astype(np.float32) @ membership
    return (counts == 0) & observed.any(axis=1, keepdims=True) & counts.any(axis=0)


def has_groups_that_are_off(values: np.ndarray, groups: np.ndarray | None) -> bool:
    """Whether a few rows lack just a whole group, far more often than chance gives. Many rows would be a design."""
    has_values = ~np.isnan(values).all(axis=1)
    values = values[has_values]
    holes = np.isnan(values)
    membership = membership_of(infer_groups(values) if groups is None else groups)
    absent = absences(~holes, membership)
    if absent.sum() < (FEWEST_ABSENCES if groups is None else 1):
        return False
    lacks_a_group = absent.any(axis=1)
    sizes = membership.sum(axis=0)
    by_chance = len(values) * np.sum(holes.mean() ** sizes)
    is_beyond_chance = absent.sum() > 2 * by_chance and special.pdtrc(absent.sum() - 1, by_chance) < BEYOND_CHANCE
    lacks_little_else = np.sum(absent * sizes) >= LEAST_SHARE_OF_HOLES * holes[lacks_a_group].sum()
    return bool(is_beyond_chance and lacks_little_else and lacks_a_group.mean() < MOST_ROWS_OFF)


def may_be_off(values: np.ndarray, membership: np.ndarray, low: float) -> np.ndarray:
    """The absences of the rows that are otherwise well measured, and that stay well above the `low` values.

    A patchy row easily misses a group too, and a row that comes near the limit needs no other explanation. If
    many rows have such absences there are none, since the groups are batches.
    """
    observed = ~np.isnan(values)
    absent = absences(observed, membership)
    elsewhere = observed.shape[1] - absent @ membership.sum(axis=0)
    counts = observed.sum(axis=1)
    is_well_measured = (counts >= WELL_MEASURED * elsewhere) & (counts >= LEAST_PRESENT * observed.shape[1])
    least = np.fmin.reduce(values, axis=1)
    stays_above = least - low > np.fmax.reduce(values, axis=1) - least
    absent &= (is_well_measured & stays_above)[:, None]
    return absent if absent.any(axis=1).mean() < MOST_ROWS_OFF else np.zeros_like(absent)


def only_the_clearest(absent: np.ndarray, observed: np.ndarray, membership: np.ndarray) -> np.ndarray:
    """The absences that are all of their row's holes, and a large share of the row."""
    lacking = absent @ membership.sum(axis=0)
    is_clear = (lacking == np.sum(~observed, axis=1)) & (lacking >= LARGE_ABSENCE * observed.shape[1])
    return absent & is_clear[:, None]
