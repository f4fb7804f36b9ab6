import numpy as np
import pytest

from genefill import validation
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Prediction, Random, Submatrix, hide

MAP = Synthetic(100, symmetric=True).load()
SCREEN = Synthetic(80, 120).load()


def with_holes(dataset, pattern):
    problem, _ = hide(dataset.problem(), pattern)
    return problem


def measured_genes(problem):
    return problem.observed.any(axis=0).sum()


def test_whole_genes_are_held_out_only_if_the_holes_are_whole_genes():
    scattered = with_holes(MAP, Random(0.2))
    assert measured_genes(validation.hold_out(scattered, 0.1).training) == measured_genes(scattered)
    whole_genes = with_holes(MAP, Prediction(0.2))
    assert measured_genes(validation.hold_out(whole_genes, 0.1).training) < measured_genes(whole_genes)


def test_a_missing_block_gives_entries_beside_it():
    problem = with_holes(MAP, Submatrix(0.3))
    _, holdout = validation.hold_out(problem)
    in_block = (~problem.observed).sum(axis=0) > 1
    assert np.mean(in_block[holdout.rows] | in_block[holdout.columns]) > 0.9


@pytest.mark.parametrize("dataset", [MAP, SCREEN], ids=["map", "screen"])
def test_every_fold_lacks_its_held_out_entries_and_together_they_cover_all(dataset):
    problem = with_holes(dataset, Random(0.2))
    times_held_out = np.zeros(problem.shape, int)
    for fold in validation.folds(validation.HolePattern.of(problem), count=5, enough=10**9):
        training, holdout = fold.split()
        np.testing.assert_array_equal(holdout.truth, holdout.predicted(problem.values))
        assert np.isnan(holdout.predicted(training.values)).all()
        np.testing.assert_array_equal(training.values[training.observed], problem.values[training.observed])
        taken = problem.observed & ~training.observed
        assert taken.sum() / problem.observed.sum() == pytest.approx(0.2, abs=0.05)
        times_held_out += taken
    assert times_held_out[problem.observed].min() == 1


def test_folds_stop_once_they_hold_out_enough():
    problem = with_holes(SCREEN, Random(0.2))
    fold_size = problem.observed.sum() / 10
    pattern = validation.HolePattern.of(problem)
    assert [fold.is_like_holes for fold in validation.folds(pattern, 10, enough=10**9)] == [True] * 4 + [False] * 10
    assert [fold.is_like_holes for fold in validation.folds(pattern, 10, enough=1.5 * fold_size)] == [
        True,
        False,
        False,
    ]
