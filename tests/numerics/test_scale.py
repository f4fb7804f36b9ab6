import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from genefill import Refusal
from genefill.numerics.levels import fit_levels
from genefill.numerics.scale import WorkingScale

seeds = st.integers(0, 1000)


def log_ratios(seed, shape=(300, 24)):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) / 2 + rng.normal(0, 0.3, shape)
    return np.where(rng.random(shape) < 0.1, np.nan, values)


def log_intensities(seed):
    return log_ratios(seed) + np.random.default_rng(seed + 1).normal(24, 2, (300, 1))


def scale_of(values, scale="auto"):
    return WorkingScale.of(values, symmetric=False, scale=scale)


@given(seeds)
def test_each_sort_of_values_gets_its_scale_and_comes_back_from_it(seed):
    sorts = [
        (log_ratios(seed), "linear"),
        (log_intensities(seed), "linear"),
        (2 ** log_ratios(seed), "log2"),
        (2 ** log_intensities(seed), "log2"),
        (np.round(2 ** (log_intensities(seed) - 21)), "log2"),
        (special.expit(2 * log_ratios(seed)), "logit"),
    ]
    for values, name in sorts:
        working = scale_of(values)
        assert working.transform.name == name
        assert not working.outliers.any()
        np.testing.assert_allclose(working.restore(working.forward(values)), values, rtol=1e-9, atol=1e-9)


@given(seeds, st.sampled_from([1e-4, 50, 1e6]), st.booleans())
def test_one_column_in_other_units_is_the_only_one_converted(seed, factor, transposed):
    values = log_ratios(seed)
    values[:, 3] = factor * (values[:, 3] + 5)
    working = scale_of(values.T if transposed else values)
    rows, columns = reversed(working.units.converted) if transposed else working.units.converted
    assert not rows.any()
    assert np.flatnonzero(columns).tolist() == [3]


@given(seeds, st.sampled_from([-1e7, 300, 1e7]))
def test_a_slip_is_an_outlier_and_does_not_change_the_scale(seed, slip):
    for values in (log_ratios(seed), log_intensities(seed), special.expit(2 * log_ratios(seed))):
        name = scale_of(values).transform.name
        values[7, 5] = slip
        working = scale_of(values)
        assert working.transform.name == name
        assert np.argwhere(working.outliers).tolist() == [[7, 5]]


def test_heavy_tails_and_genes_that_are_on_in_a_few_samples_are_no_outliers():
    rng = np.random.default_rng(0)
    assert not scale_of(rng.standard_t(3, (300, 300))).outliers.any()
    switched = rng.normal(10, 3, (500, 1)) + rng.normal(0, 0.1, (500, 30))
    switched[:5] = np.where(np.arange(30) < 3, 13, 4) + rng.normal(0, 0.1, (5, 30))
    assert not scale_of(switched).outliers.any()


def test_estimates_stay_within_the_natural_bounds():
    wild = np.resize([-1e4, 1e4], (300, 24))
    positive = log_intensities(0)
    assert scale_of(positive, "linear").restore(wild).min() == np.nanmin(positive) / 2
    assert scale_of(2**positive).restore(wild).min() > 0
    for scale in ("linear", "log", "logit"):
        restored = scale_of(special.expit(log_ratios(0)), scale).restore(wild)
        assert 0 < restored.min() < restored.max() <= 1


def test_logit_is_refused_for_values_that_are_no_proportions():
    with pytest.raises(Refusal, match="between 0 and 1"):
        scale_of(log_ratios(0), "logit")


def test_levels_that_differ_widely_are_not_shrunk_and_chance_ones_are():
    rng = np.random.default_rng(0)
    true_rows = rng.normal(0, 3, 400)
    levels = fit_levels(true_rows[:, None] + rng.normal(0, 0.1, (400, 4)), symmetric=False)
    assert np.std(levels.rows - true_rows) < 0.06
    assert levels.residual_variance == pytest.approx(0.01, rel=0.15)
    assert np.std(fit_levels(rng.normal(size=(400, 4)), symmetric=False).rows) < 0.1


def test_several_outliers_in_a_short_row_are_not_taken_for_other_units():
    values = log_ratios(0, (300, 12))
    values[7, :3] = 5000, 3000, 8000
    working = scale_of(values)
    assert not working.units.converted.rows.any()
    assert np.argwhere(working.outliers).tolist() == [[7, 0], [7, 1], [7, 2]]


def test_intensities_are_logged_beside_signed_features_and_flags():
    ratios = log_ratios(0)
    values = 2 ** (20 + 2 * ratios)
    values[:, :4] = ratios[:, :4]
    values[:, 4] = ratios[:, 4] > 0
    working = scale_of(values)
    assert working.transform.logged.ravel().tolist() == [False] * 5 + [True] * 19
    lowest = working.restore(np.full(values.shape, -100.0))[0]
    assert lowest[:4].max() < -5
    assert lowest[4] == 0
    assert lowest[5:].min() > 0


@pytest.mark.parametrize(
    ("values", "name", "lowest", "highest"),
    [
        (100 * special.expit(3 * log_ratios(0)), "logit", 0, 100),
        (np.round(special.expit(3 * log_ratios(0)), 1), None, 0, 1),
        (np.round(special.expit(3 * log_ratios(0))), "linear", 0, 1),
        (np.clip(np.round(log_ratios(0) + 1), 0, 2), "linear", 0, 2),
        (np.minimum(log_ratios(0), 0), "linear", -1e4, 0),
    ],
    ids=["percentages", "tenths", "flags", "genotypes", "never positive"],
)
def test_bounded_values_can_reach_their_bounds_and_no_further(values, name, lowest, highest):
    working = scale_of(values)
    assert name in (working.transform.name, None)
    restored = working.restore(np.resize([-1e4, 1e4], values.shape))
    assert (restored.min(), restored.max()) == pytest.approx((lowest, highest))
