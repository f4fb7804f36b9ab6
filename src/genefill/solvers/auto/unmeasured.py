"""Predict the rows and columns that have no observed value, with a second stack that learns from the priors."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Lines, Problem
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.auto.prior_features import RowPriors, prior_features
from genefill.solvers.auto.related import related_in, smoothed_by_name, without_related
from genefill.solvers.auto.stack import Examples, Stack
from genefill.support.errors import Refusal
from genefill.support.randomness import generator
from genefill.validation.related import known_to_priors

FOLDS = 10
"""The measured rows are split into this many folds, so that each is predicted from nearly all the others."""
ENOUGH_ROWS = 1000
"""Once the folds have held out this many rows, further ones aren't worth their kernels' inverses."""
FEWEST_ROWS = 2
"""One is held out, and is predicted from the other."""
MOST_BLOCKS = 4
"""Each block that others are predicted from costs a stack, so only the largest are used."""
WEAKER = 1e-3
"""The weight of a prediction that should count only where there is no better one."""
MOST_EXAMPLES = 300_000
"""The network's training draws about a million, so more would hardly be used."""


def fill_from_priors(problem: Problem, prediction: Prediction) -> None:
    """Write into a prediction the entries that no chain of observed ones reaches.

    A stack that has learnt to lean on a related matrix is too sure of a gene that only a network knows. Such genes
    get a stack of their own.
    """
    _fill_outside_blocks(problem, prediction)
    if not related_in(problem):
        return
    with_networks = without_related(problem)
    in_networks = known_to_priors(with_networks)
    in_related = known_to_priors(replace(problem, priors=related_in(problem)))
    only_in_networks = Lines(
        ~problem.measured.rows & in_networks.rows & ~in_related.rows,
        ~problem.measured.columns & in_networks.columns & ~in_related.columns,
    ).entries()
    if only_in_networks.any():
        from_networks = Prediction(*(matrix.copy() for matrix in prediction))
        _fill_outside_blocks(with_networks, from_networks)
        for matrix, other in zip(prediction, from_networks, strict=True):
            matrix[only_in_networks] = other[only_in_networks]


def _fill_outside_blocks(problem: Problem, prediction: Prediction) -> None:
    """Each block of observed entries predicts the lines outside it.

    As a rule the observed entries are one block, and those are the entries of empty lines. If there are several
    blocks, each in turn takes the lines of all others for empty, and the predictions are averaged.
    """
    outside_blocks = ~problem.blocks.within()
    if not outside_blocks.any():
        return
    scaling = Scaling.overall(problem.values)
    standardized = replace(problem, values=scaling.standardize(problem.values))
    totals = np.zeros((3, *problem.shape), np.float32)
    total_weights = np.zeros(problem.shape, np.float32)
    for block in _largest_blocks(problem):
        from_block = Prediction(*(scaling.standardize(matrix).astype(np.float32) for matrix in prediction))
        _fill_empty_lines(standardized.without(~np.outer(block.rows, block.columns)), from_block)
        weights = _weights_of(block, problem)
        totals += weights * np.array(from_block)
        total_weights += weights
    for matrix, total in zip(prediction, totals, strict=True):
        matrix[outside_blocks] = scaling.restore(total / total_weights)[outside_blocks]


def _largest_blocks(problem: Problem) -> list[Lines]:
    """The largest, and the next few if they have enough lines to make folds of."""
    blocks = problem.blocks
    every_block = [Lines(blocks.rows == number, blocks.columns == number) for number in range(blocks.how_many)]
    every_block.sort(key=lambda block: block.rows.sum() * block.columns.sum(), reverse=True)
    largest, *others = every_block[:MOST_BLOCKS]
    return [largest, *(block for block in others if min(block.rows.sum(), block.columns.sum()) >= FOLDS)]


def _weights_of(block: Lines, problem: Problem) -> np.ndarray:
    """A block knows most of an entry in one of its own lines, if the priors may know the entry's other line."""
    weights = np.where(block.entries(), WEAKER, WEAKER**2)
    if problem.priors:
        weights[block.rows] = 1
        if problem.kind == "interactions":
            weights[:, block.columns] = 1
    return weights


def _fill_empty_lines(problem: Problem, prediction: Prediction) -> None:
    """Write the empty rows and columns into a standardised prediction that has the other entries already.

    Empty rows come first, in the measured columns. Then come the empty columns, in all rows, so that where an empty
    row crosses an empty column there is a prediction to go on. Columns are handled as the rows of the transpose.
    """
    measured = problem.measured
    filled = np.where(problem.observed, problem.values, prediction.estimate).astype(np.float32)

    related = smoothed_by_name(problem, by_levels=False)

    of_rows = None
    if not measured.rows.all():
        rows_are_genes = problem.kind == "interactions"
        priors = RowPriors.of(problem, problem.rows if rows_are_genes else None, related)
        of_rows = _train(problem, filled, problem.observed, priors)
        _predict_rows(of_rows, filled, measured.rows, measured.columns, into=prediction)
        filled[~measured.rows] = prediction.estimate[~measured.rows]

    if not measured.columns.all():
        if problem.symmetric and of_rows is not None:  # the columns are the rows, so their model serves again
            of_columns = of_rows
        else:
            turned = {name: smoothed.T for name, smoothed in related.items()}
            of_columns = _train(problem, filled.T, problem.observed.T, RowPriors.of(problem, problem.columns, turned))
        transposed = Prediction(*(matrix.T for matrix in prediction))
        every_row = np.ones(problem.shape[0], bool)
        _predict_rows(of_columns, filled.T, measured.columns, every_row, into=transposed)


class _RowModel(NamedTuple):
    stack: Stack
    priors: RowPriors


def _train(problem: Problem, filled: np.ndarray, observed: np.ndarray, priors: RowPriors) -> _RowModel:
    """Each fold of measured rows is treated as unmeasured, and its observed entries become the examples.

    Leaving out one row at a time would be cheaper, but the network learns to read a row's values from the small
    differences between means with and without it.
    """
    measured_rows = observed.sum(axis=1) > 0
    measured_columns = observed.sum(axis=0) > 0
    if np.count_nonzero(measured_rows) < FEWEST_ROWS:
        raise Refusal("too few rows or columns have values to predict the empty ones from")
    rng = generator(problem.seed, "unmeasured")
    shuffled = rng.permutation(np.flatnonzero(measured_rows))
    folds = np.array_split(shuffled, min(FOLDS, len(shuffled)))
    folds = folds[: math.ceil(ENOUGH_ROWS / len(folds[0]))]

    by_fold = []
    for fold in folds:
        targets = np.isin(np.arange(len(filled)), fold)
        sources = measured_rows & ~targets
        # On a symmetric map a gene's column holds its values again, so that is left out too.
        columns = sources if problem.symmetric else measured_columns
        features = prior_features(filled, sources, targets, columns, priors)

        block = np.ix_(targets, columns)
        entries = rng.permutation(np.argwhere(observed[block]))[: MOST_EXAMPLES // len(folds)]
        at = (entries[:, 0], entries[:, 1])
        row_of_entry = np.flatnonzero(targets)[entries[:, 0]]
        by_fold.append(
            Examples(
                features.at(*at), filled[block][at], groups=row_of_entry, is_like_holes=np.ones(len(entries), bool)
            )
        )
    # All folds have the same features, so the last one's give their layout.
    stack = Stack.fitted(Examples.joined(by_fold), features, generator(problem.seed, "stacking"))
    return _RowModel(stack, priors)


def _predict_rows(
    model: _RowModel, filled: np.ndarray, measured: np.ndarray, columns: np.ndarray, into: Prediction
) -> None:
    """Predict the rows that are not `measured`, in these columns."""
    features = prior_features(filled, measured, ~measured, columns, model.priors)
    every_entry = np.ones((np.count_nonzero(~measured), np.count_nonzero(columns)), bool)
    for matrix, values in zip(into, model.stack.predict(features, every_entry), strict=True):
        matrix[np.ix_(~measured, columns)] = values
