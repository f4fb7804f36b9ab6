import numpy as np
import pytest
from reference.proteins import SHAPE, at_random, intensities, lowest, without
from scipy import stats

import genefill
from genefill.metrics import rmse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fit_of(values, missing, solver="selection", **options):
    return genefill.fit(without(values, missing), solver=solver, genes_in="rows", **options)


def coverage(fit, truth, holes):
    return np.mean(((fit.lower <= truth) & (truth <= fit.upper))[holes])


def test_independent_values_below_a_limit_get_the_truncated_normals_mean():
    values = np.random.default_rng(0).normal(size=SHAPE)
    holes = values < -1
    fit = fit_of(values, holes, limit=-1)
    # The hidden tail is drawn a little longer than the model's.
    assert -0.3 < fit.estimate[holes].mean() - stats.truncnorm.mean(-np.inf, -1) < 0.05
    assert np.median(fit.upper[holes]) < -1


@pytest.mark.parametrize("softness", [0, 0.5])
@pytest.mark.parametrize("solver", ["selection", "auto"])
def test_the_planted_limit_is_found_and_every_rule_is_beaten(solver, softness):
    truth = intensities()
    holes = lowest(truth, softness)
    fit = fit_of(truth, holes, solver)
    assert fit.censoring.is_hard == (softness == 0)
    assert fit.censoring.share > 0.9
    assert np.median(fit.censoring.limits) == pytest.approx(np.quantile(truth, 0.2), abs=0.3)

    scored = holes & ~holes.all(axis=1, keepdims=True)
    rules = [fit_of(truth, holes, "min_det"), fit_of(truth, holes, "half_min", logs=True)]
    rules += [fit_of(truth, holes, "downshift"), fit_of(truth, holes, "auto", holes="random")]
    best = min(rmse(truth[scored], rule.estimate[scored]) for rule in rules)
    assert rmse(truth[scored], fit.estimate[scored]) < 0.8 * best
    assert 0.85 < coverage(fit, truth, scored) < 0.96


@pytest.mark.parametrize("axis", [0, 1], ids=["sample", "feature"])
def test_each_line_may_have_its_own_limit(axis):
    truth = intensities()
    shifts = np.random.default_rng(2).normal(0, 1, SHAPE[1]) if axis == 0 else 0
    holes = lowest(truth + shifts) if axis == 0 else lowest(truth, axis=1)
    scored = holes & ~holes.all(axis=1, keepdims=True)
    fit = fit_of(truth, holes)
    assert abs(np.mean((fit.estimate - truth)[scored])) < 0.15
    assert coverage(fit, truth, scored) > 0.85
    if axis == 0:
        assert np.corrcoef(fit.censoring.limits.mean(axis=0), -shifts)[0, 1] > 0.98


def test_high_holes_mirror_low_ones():
    truth = intensities() - 24
    holes = lowest(truth, 0.5)
    low = fit_of(truth, holes)
    high = fit_of(-truth, holes)
    assert high.censoring.side == "high"
    assert rmse(low.estimate[holes], -high.estimate[holes]) < 0.05


def test_the_share_that_was_lost_by_chance_is_found():
    truth = intensities()
    low = lowest(truth, share=0.1)
    holes = low | at_random(0.1, seed=5)
    has_values = ~holes.all(axis=1)
    planted = low[has_values].sum() / holes[has_values].sum()
    assert fit_of(truth, holes, "auto").censoring.share == pytest.approx(planted, abs=0.07)


def test_random_holes_are_filled_just_as_if_that_were_said():
    found = fit_of(intensities(), at_random(), "auto")
    told = fit_of(intensities(), at_random(), "auto", holes="random")
    assert found.censoring is None
    np.testing.assert_array_equal(found.estimate, told.estimate)


def test_the_rules_give_what_they_say():
    table = np.array([[1.0, 4, 9, np.nan], [3, np.nan, 5, 7], [np.nan] * 4])
    assert genefill.fit(table, solver="min_det", quantile=0.5).estimate[:, 0].tolist() == [4, 5, 4.5]
    assert genefill.fit(table, solver="half_min").estimate[0].tolist() == [0.5, 2, 2.5, 3.5]
    assert genefill.fit(table, solver="half_min", logs=True).estimate[0].tolist() == [0, 3, 4, 6]
    samples = np.random.default_rng(0).normal([[20], [30]], [[1], [2]], (2, 5000))
    shifted = genefill.fit(samples, solver="downshift").estimate
    np.testing.assert_allclose(shifted.mean(axis=1), [18.2, 26.4], atol=0.1)
    np.testing.assert_allclose(shifted.std(axis=1), [0.3, 0.6], rtol=0.05)


def test_a_sample_that_lost_most_of_its_values_by_chance_is_not_filled_low():
    truth = intensities()
    lost = at_random(0.8, seed=5) & (np.arange(SHAPE[1]) == 3)
    holes = lowest(truth) | lost
    scored = lost & ~lowest(truth)
    assert abs(np.mean((fit_of(truth, holes).estimate - truth)[scored])) < 0.2
