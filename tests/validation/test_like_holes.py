import numpy as np
import pytest

from genefill import Dataset
from genefill.validation import HolePattern

ROWS = 600
COLUMNS = 20


def pattern_of(holes):
    values = np.random.default_rng(0).normal(size=holes.shape)
    return HolePattern.of(Dataset.of(np.where(holes, np.nan, values), kind="expression").problem())


def held_out(pattern, fold=0):
    training, _ = pattern.hold_out(0.1, fold)
    return pattern.problem.observed & ~training.observed


def random(*shape):
    return np.random.default_rng(1).random(shape)


def test_scattered_holes_give_single_entries_from_the_same_columns():
    holes = (random(ROWS, COLUMNS) < 0.2) & (np.arange(COLUMNS) < 10)
    pattern = pattern_of(holes)
    taken = held_out(pattern)
    assert not pattern.comes_in_groups
    assert taken[:, :10].sum(axis=0).min() > 50
    assert not taken[:, 10:].any()


def test_rows_with_many_holes_host_the_copies_of_them():
    holes = (random(ROWS, COLUMNS) < 0.3) & (np.arange(ROWS) < 300)[:, None]
    taken = held_out(pattern_of(holes))
    assert taken[:300].sum() > 0.85 * taken.sum()


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("shape", [(ROWS, COLUMNS), (150, 200)], ids=["short side", "long side"])
def test_replicates_that_are_missing_together_are_held_out_together(shape, transposed):
    half = shape[1] // 2
    holes = np.tile(random(shape[0], half) < 0.15, 2)
    pattern = pattern_of(holes.T if transposed else holes)
    taken = held_out(pattern).T if transposed else held_out(pattern)
    assert pattern.comes_in_groups
    assert taken.sum() > 0.07 * np.sum(~holes)
    assert np.mean(taken[:, :half][taken[:, half:]]) > 0.98


def test_a_batch_is_held_out_as_a_batch():
    in_first_batch = np.arange(ROWS)[:, None] < 300
    columns = np.arange(COLUMNS)
    holes = np.where(in_first_batch, columns < 9, columns >= 11)
    taken = held_out(pattern_of(holes))
    hosts = taken.any(axis=1)
    assert hosts.sum() > 50
    left = (~holes & ~taken)[hosts]
    assert (left == np.isin(columns, [9, 10])).all()


def test_the_holes_of_one_nearly_empty_row_are_copied_whole():
    holes = np.zeros((ROWS, COLUMNS), bool)
    holes[0, 2:] = True
    taken = held_out(pattern_of(holes))
    assert set(taken.sum(axis=1)) == {0, 18}


def test_a_nearly_empty_column_cannot_be_imitated():
    holes = np.zeros((ROWS, COLUMNS), bool)
    holes[5:, 0] = True
    assert pattern_of(holes).imitated_share(0.1) < 0.1
    assert pattern_of(random(ROWS, COLUMNS) < 0.5).imitated_share(0.1) == pytest.approx(1)


def test_folds_differ_and_repeat():
    pattern = pattern_of(random(ROWS, COLUMNS) < 0.2)
    assert np.array_equal(held_out(pattern, 1), held_out(pattern, 1))
    assert np.mean(held_out(pattern, 2)[held_out(pattern, 1)]) < 0.25
