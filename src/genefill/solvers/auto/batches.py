"""Find batches of columns that are never measured in the same row, and the columns that bridge them.

Nothing shows how two such columns relate, yet a model of the whole matrix would make up a relation from its own
guesses, and no held-out entry could expose it. So each batch is modelled with its bridging columns alone. That wastes
what a row's other columns say of it, so a model of the whole gets a say where it doesn't stray far.
"""

import numpy as np

from genefill.data.dataset import Lines, Problem
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.gaussian_em import GaussianEM

LEAST_EXPECTED_OVERLAP = 15
"""Two columns are in different batches if they share no row though chance would give them this many."""
MOST_BATCHES = 12
"""Each batch costs a fit. Many more are a sparse matrix rather than a design."""
LONGEST_COMPARED = 3000
"""Lines are compared pair by pair, so only along a side of up to this many."""
WHOLE_WEIGHTS = (0.5, 0.0)
DISAGREEMENTS = (0.65, 0.85)
"""The whole matrix's model gets these weights if it differs from the batches' by these shares of their error.
They were chosen on the tables of the experiment `trust`."""
WIDTH_IN_ERRORS = 3.29
"""A 90% interval is this many standard errors wide."""


def blend_with_whole(problem: Problem, prediction: Prediction) -> None:
    """Move the batches' prediction, with its interval, toward `gaussian_em`'s for the whole matrix."""
    holes = ~problem.observed & np.outer(*problem.measured)
    differences = np.where(holes, GaussianEM().fit(problem).estimate - prediction.estimate, 0)
    errors = (prediction.upper - prediction.lower)[holes] / WIDTH_IN_ERRORS
    disagreement = np.linalg.norm(differences) / (np.linalg.norm(errors) or 1)
    weight = np.interp(disagreement, DISAGREEMENTS, WHOLE_WEIGHTS)
    for matrix in prediction:
        matrix += weight * differences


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
