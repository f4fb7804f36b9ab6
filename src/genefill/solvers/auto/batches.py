"""Find batches of columns that are never measured in the same row, and the columns that bridge them.

Nothing shows how two such columns relate, yet a model of the whole matrix would make up a relation from its own
guesses, and no held-out entry could expose it. So each batch is modelled with its bridging columns alone.
"""

import numpy as np

from genefill.data.dataset import Lines, Problem

LEAST_EXPECTED_OVERLAP = 15
"""Two columns are in different batches if they share no row though chance would give them this many."""
MOST_BATCHES = 12
"""Each batch costs a fit. Many more are a sparse matrix rather than a design."""
LONGEST_COMPARED = 3000
"""Lines are compared pair by pair, so only along a side of up to this many."""


def find_batches(problem: Problem) -> list[Lines]:
    """The rows and columns of each part that is to be modelled by itself. As a rule there are none."""
    if problem.symmetric or problem.blocks.how_many > 1:
        return []
    every_row = np.ones(problem.shape[0], bool)
    every_column = np.ones(problem.shape[1], bool)
    by_columns = [Lines(every_row, columns) for columns in _column_batches(problem.observed)]
    return by_columns or [Lines(rows, every_column) for rows in _column_batches(problem.observed.T)]


def _column_batches(observed: np.ndarray) -> list[np.ndarray]:
    """For each batch, its columns and all that share a row with them. It is empty if there are no batches."""
    if observed.shape[1] > LONGEST_COMPARED:
        return []
    as_numbers = observed.astype(np.float32)
    counts = as_numbers.sum(axis=0)
    never_together = as_numbers.T @ as_numbers == 0
    apart = never_together & (np.outer(counts, counts) / len(observed) >= LEAST_EXPECTED_OVERLAP)
    batches = np.unique(~apart[apart.any(axis=1)], axis=0)
    return list(batches) if len(batches) <= MOST_BATCHES else []
