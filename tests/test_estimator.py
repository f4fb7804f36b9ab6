"""`genefill.Imputer` learns from training samples, and fills each new one by itself."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reference.proteins import intensities, lowest, without
from scipy import stats
from sklearn.impute import KNNImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_set_output_transform_pandas,
    check_transformer_get_feature_names_out_pandas,
    parametrize_with_checks,
)

from genefill import Imputer, Refusal
from genefill.solvers.inductive.detection import Detection
from genefill.solvers.inductive.gaussian import Gaussian
from genefill.solvers.selection.model import FIRST_NOISE_SHARES, NOISE_WIDTHS

WIDE = (40, 300)
TALL = (300, 12)
NOISE = 0.3


def samples(shape):
    """Training samples with holes, as many new ones, and the new ones' true values. They have three factors."""
    rng = np.random.default_rng(0)
    rows, columns = shape
    values = rng.normal(size=(2 * rows, 3)) @ rng.normal(size=(3, columns)) + rng.normal(0, 2, columns)
    values += rng.normal(0, NOISE, values.shape)
    given = without(values, rng.random(values.shape) < 0.15)
    return given[:rows], given[rows:], values[rows:]


def error(filled, given, truths):
    return np.sqrt(np.mean((filled - truths)[np.isnan(given)] ** 2))


@parametrize_with_checks([Imputer()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check",
    [
        check_dataframe_column_names_consistency,
        check_set_output_transform_pandas,
        check_transformer_get_feature_names_out_pandas,
    ],
)
def test_scikit_learns_checks_of_labels(check):
    check("Imputer", Imputer())


@pytest.mark.parametrize("shape", [WIDE, TALL])
def test_new_samples_are_filled_well_and_each_by_itself(shape):
    training, new, truths = samples(shape)
    imputer = pickle.loads(pickle.dumps(Imputer().fit(training)))
    filled = imputer.transform(new)

    assert imputer.holes_ == "random"
    assert error(filled, new, truths) < 1.4 * NOISE
    assert error(filled, new, truths) < error(KNNImputer().fit(training).transform(new), new, truths)
    assert filled[~np.isnan(new)].tobytes() == new[~np.isnan(new)].tobytes()
    np.testing.assert_allclose(np.vstack([imputer.transform(row[None]) for row in new]), filled, atol=1e-9)


@pytest.mark.parametrize("holes", [2, 25])
def test_both_forms_of_the_conditional_mean_match_the_textbook(holes):
    rng = np.random.default_rng(0)
    gaussian = Gaussian.of(rng.normal(size=(8, 30)), noise=rng.uniform(1, 2, 30))
    spread = np.sqrt(gaussian.noise)
    covariance = np.outer(spread, spread) * (gaussian.axes * gaussian.strengths @ gaussian.axes.T + np.eye(30))
    sample = without(rng.normal(size=30), np.arange(30) < holes)

    weights = np.linalg.solve(covariance[holes:, holes:], (sample - gaussian.mean)[holes:])
    expected = gaussian.mean[:holes] + covariance[:holes, holes:] @ weights
    np.testing.assert_allclose(gaussian.conditional_means(sample[None])[0, :holes], expected)


def test_the_mean_of_a_low_hole_matches_an_integral(monkeypatch):
    monkeypatch.setattr("genefill.solvers.inductive.detection.TAIL_SHARE", 0)
    grid = np.linspace(-40, 40, 20_001)
    spreads = NOISE_WIDTHS / np.sqrt(FIRST_NOISE_SHARES @ NOISE_WIDTHS**2)
    density = stats.norm.pdf(grid[:, None], 0.5, spreads) @ FIRST_NOISE_SHARES
    density *= 0.1 + 0.9 * stats.norm.cdf((-1 - grid) / 0.3)

    detection = Detection("low", limits=np.array([-1.0]), chances=np.array([0.1]), softness=0.3)
    mean = detection.means_if_missing(np.array([[0.5]]), np.ones(1))
    assert mean.item() == pytest.approx(np.average(grid, weights=density), abs=1e-4)


def test_low_holes_are_found_and_filled_low_in_new_samples():
    logs = intensities().T
    given = without(logs, lowest(logs, softness=0.1))
    with pytest.warns(UserWarning, match="no training value"):
        imputer = Imputer().fit(2 ** given[4:])
    filled = np.log2(imputer.transform(2 ** given[:4]))

    assert (imputer.scale_, imputer.holes_) == ("log2", "low")
    min_det = np.nanquantile(given[:4], 0.01, axis=1, keepdims=True)
    assert error(filled, given[:4], logs[:4]) < 0.7 * error(min_det, given[:4], logs[:4])
    assert abs(np.mean((filled - logs[:4])[np.isnan(given[:4])])) < 0.3


@pytest.mark.parametrize(("holes", "sign"), [("low", 1), ("high", -1)])
def test_a_limit_holds_though_training_has_no_hole(holes, sign):
    _, new, complete = samples(TALL)
    limit = sign * (sign * complete).min()
    filled = Imputer(holes=holes, limit=limit).fit(complete).transform(new)
    assert np.all(sign * filled[np.isnan(new)] < sign * limit)


def test_a_feature_with_no_training_value_is_kept_and_informs_no_other():
    training, new, _ = samples(TALL)
    training[:, 0] = np.nan
    with pytest.warns(UserWarning, match="no training value, so they get a rough guess: 0"):
        imputer = Imputer().fit(training)
    filled = imputer.transform(new)
    new[:, 0] += 3

    assert np.isfinite(filled).all()
    np.testing.assert_array_equal(imputer.transform(new)[:, 1:], filled[:, 1:])


def test_a_row_with_no_value_gets_the_means():
    training, _, _ = samples(TALL)
    empty = np.full((1, TALL[1]), np.nan)
    filled = Imputer().fit(np.vstack([training, empty])).transform(empty)
    np.testing.assert_allclose(filled[0], np.nanmean(training, axis=0), atol=0.15)


@pytest.mark.parametrize("slip", [0, 1e100])
def test_a_slip_in_a_new_sample_is_kept_and_ignored(slip):
    training, new, _ = samples(TALL)
    imputer = Imputer(scale="log").fit(2**training)
    new = 2**new
    new[:, 0] = np.nan
    expected = imputer.transform(new)
    new[:, 0] = expected[:, 0] = slip
    np.testing.assert_allclose(imputer.transform(new), expected)


def test_a_training_sample_in_other_units_leaves_no_trace_of_its_row():
    training, new, truths = samples(WIDE)
    training[3] *= 50
    filled = Imputer().fit(training).transform(new[:5])
    assert error(filled, new[:5], truths[:5]) < 2 * NOISE


def test_a_frame_keeps_its_labels_in_a_cross_validated_pipeline():
    _, new, truths = samples(TALL)
    frame = pd.DataFrame(new).add_prefix("gene").add_prefix("sample", axis=0)
    pd.testing.assert_frame_equal(Imputer().fit_transform(frame).mask(frame.isna()), frame)
    assert cross_val_score(make_pipeline(Imputer(), Ridge()), frame, truths.sum(axis=1), cv=2).min() > 0.95


def test_numbered_genes_in_another_order_are_refused():
    frame = pd.DataFrame(samples(TALL)[2], columns=range(7100, 7100 + TALL[1]))
    with pytest.raises(Refusal, match="same order"):
        Imputer().fit(frame).transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize("options", [{"scale": "sqrt"}, {"holes": "some"}, {"holes": "random", "limit": 0}])
def test_wrong_options_are_refused(options):
    with pytest.raises(Refusal, match=r"scale|holes"):
        Imputer(**options).fit(samples(TALL)[0])


def test_complete_does_not_import_scikit_learn():
    program = "import sys, genefill; genefill.complete; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
