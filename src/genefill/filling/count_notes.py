"""Say when a matrix of counts is not what the single-cell methods are for."""

import numpy as np
from scipy import sparse

from genefill.data.counts import are_molecules
from genefill.data.dataset import Problem
from genefill.data.molecules import molecules_in
from genefill.data.multiples import sample_of_rows

FEWEST_GENES = 500
"""Random panels of this many genes kept 53% of the gain that all genes give them on pbmc3k, and of 200 only 11%. Deeper
data need fewer: synthetic_counts, jurkat and zeisel kept over 80% at 200."""
BULK_MEDIAN_COUNT = 10
"""The median non-zero count is 2 or 3 in the UMI datasets, and tens or hundreds in a bulk sample."""
WELL_EXPRESSED = 10
"""Sampling alone almost never gives a zero to a gene with this mean count."""
MOST_BULK_ZEROS = 0.15
"""Single cells' reads can be as deep as bulk ones, but their well-expressed genes are often zero: 57% in usoskin."""

LOOKS_LIKE_BULK = (
    "these look like bulk counts, not single cells: they are deep, and well-expressed genes are seldom zero, so a "
    "zero is likely real; say --kind expression (kind='expression'), and if zeros mark holes, "
    "--missing 0 (in Python or an .h5ad, make them NaN)"
)


def notes_on_counts(problem: Problem) -> list[str]:
    """Sentences that the user should read. There are none for other kinds of data."""
    if problem.kind != "counts":
        return []
    genes = np.count_nonzero(problem.values.sum(axis=0))
    if genes < FEWEST_GENES:
        return [
            f"only {genes} genes have counts, and under {FEWEST_GENES} are often too few to denoise from; "
            "give all the genes that you have, and keep just these in the output with --genes"
        ]
    # A few well-expressed genes of single cells look like bulk too, so this is judged only on many.
    if _looks_like_bulk(problem.values):
        return [LOOKS_LIKE_BULK]
    return []


def _looks_like_bulk(values: sparse.csr_array) -> bool:
    counts = sample_of_rows(values)
    if not are_molecules(counts):
        counts = molecules_in(counts).counts
    if not counts.nnz or np.median(counts.data) < BULK_MEDIAN_COUNT:
        return False
    well_expressed = counts[:, np.flatnonzero(counts.mean(axis=0) >= WELL_EXPRESSED)]
    return bool(well_expressed.nnz > (1 - MOST_BULK_ZEROS) * np.prod(well_expressed.shape))
