from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genefill import Dataset, Refusal
from genefill.data.checksum import checksum
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.missingness import Batches, Censored, Cross, Prediction, Random, Replicates, Submatrix, Thinning, hide

PATTERNS = [Random, Submatrix, Cross, Prediction]
MAP = Synthetic(100, symmetric=True).load()
SCREEN = Synthetic(80, 120).load()
COUNTS = SyntheticCounts(80, 120).load()


def hidden(dataset, pattern, seed=0):
    return dataset.observed & ~hide(dataset.problem(seed), pattern)[0].observed


@given(
    st.sampled_from(PATTERNS),
    st.sampled_from([MAP, SCREEN, COUNTS]),
    st.floats(0.05, 0.45),
    st.integers(0, 99),
)
def test_the_fraction_is_of_observed_entries_and_the_mask_ignores_values(pattern, dataset, fraction, seed):
    mask = hidden(dataset, pattern(fraction), seed)
    assert mask.sum() / dataset.observed.sum() == pytest.approx(fraction, abs=0.02)
    assert np.array_equal(mask, hidden(replace(dataset, values=dataset.values * 3), pattern(fraction), seed))
    _, holdout = hide(dataset.problem(seed), pattern(fraction))
    assert len(holdout) == (mask.sum() / 2 if dataset.symmetric else mask.sum())


def test_the_shapes_on_a_symmetric_map():
    block, cross, genes = (hidden(MAP, pattern(0.2)) for pattern in (Submatrix, Cross, Prediction))
    inside = block.any(axis=0)
    assert np.array_equal(block, inside[:, None] & inside & MAP.observed)
    first = cross[cross.any(axis=1).argmax()]
    second = cross[first.argmax()]
    assert not (first & second).any()
    assert np.array_equal(cross, np.outer(first, second) | np.outer(second, first))
    gone = genes.sum(axis=0) == 99
    assert np.array_equal(genes, (gone[:, None] | gone) & MAP.observed)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_reciprocal_crosses_are_hidden_together(pattern):
    names = [f"g{n}" for n in range(50)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 40)), names[:30], names[10:])
    shared = hidden(Dataset.of(frame, kind="interactions"), pattern(0.3))[10:, :20]
    assert shared.any()
    assert np.array_equal(shared, shared.T)


def test_replicates_go_missing_in_sets_and_batches_share_some_lines():
    in_sets = hidden(SCREEN, Replicates(0.2, size=4)).reshape(20, 4, 120)
    assert np.array_equal(in_sets.all(axis=1), in_sets.any(axis=1))
    assert in_sets.mean() == pytest.approx(0.2, abs=0.01)

    first, second = np.unique(hidden(SCREEN, Batches(0.4)), axis=1).T
    assert not (first & second).any()
    assert np.sum(~first & ~second) == 16


def test_thinning_splits_every_count():
    dataset = SyntheticCounts(80, 120).load()
    problem, holdout = hide(dataset.problem(), Thinning(0.2))
    whole = problem.values.toarray()
    whole[holdout.rows, holdout.columns] += holdout.truth
    np.testing.assert_array_equal(whole, dataset.values.toarray())
    assert holdout.truth.sum() / whole.sum() == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [(Random(1e-9), "nothing is hidden"), (Cross(0.6), "at most 0.5"), (Thinning(), "whole counts")],
)
def test_refusals(pattern, cause):
    with pytest.raises(Refusal, match=cause):
        hide(MAP.problem(), pattern)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("dataset", [MAP, SCREEN, COUNTS], ids=["map", "screen", "counts"])
def test_hidden_values_change_nothing_that_a_solver_sees(pattern, dataset):
    problem, holdout = hide(dataset.problem(), pattern(0.2))
    changed = dataset.values.copy()
    changed[holdout.rows, holdout.columns] += 7
    if dataset.symmetric:
        changed = np.fmax(changed, changed.T)
    other, other_holdout = hide(replace(dataset, values=changed).problem(), pattern(0.2))
    np.testing.assert_allclose(other_holdout.truth, holdout.truth + 7)
    assert checksum(other) == checksum(problem)


@pytest.mark.parametrize("dataset", [MAP, SCREEN], ids=["map", "screen"])
def test_censoring_hides_the_fraction_from_its_side_as_softly_as_asked(dataset):
    def hidden_values(**options):
        mask = hidden(dataset, Censored(0.2, **options))
        assert mask.sum() / dataset.observed.sum() == pytest.approx(0.2, abs=0.005)
        assert not dataset.symmetric or np.array_equal(mask, mask.T)
        return dataset.values[mask]

    limit = np.nanquantile(dataset.values, 0.2)
    assert np.mean(hidden_values(softness=0) <= limit) > 0.99
    assert np.mean(hidden_values(softness=0, side="high") >= np.nanquantile(dataset.values, 0.8)) > 0.99
    assert 0.3 < np.mean(hidden_values(softness=0.3) <= limit) < 0.8
    # A fifth of the random half is low as well.
    assert np.mean(hidden_values(softness=0, random_share=0.5) <= limit) == pytest.approx(0.6, abs=0.04)
