import numpy as np
import pytest

from genefill.solvers.auto.calibration import Calibration, Prediction


def too_narrow(count, rng, noise=lambda estimate: 1):
    """Predictions whose intervals reach 0.5 each way, and truths with more noise than that."""
    estimate = rng.normal(size=count)
    truth = estimate + noise(estimate) * rng.normal(size=count)
    return Prediction(estimate, estimate - 0.5, estimate + 0.5), truth


def calibration_on(prediction, truth):
    return Calibration.fitted(prediction, truth, groups=np.arange(len(truth)))


def is_covered(prediction, truth):
    return (prediction.lower <= truth) & (truth <= prediction.upper)


def test_intervals_are_widened_to_the_true_quantile():
    rng = np.random.default_rng(0)
    calibration = calibration_on(*too_narrow(20_000, rng))
    prediction, truth = too_narrow(20_000, rng)
    calibrated = calibration.apply(prediction)
    assert np.median(calibrated.upper - calibrated.estimate) == pytest.approx(1.645, abs=0.03)
    assert is_covered(calibrated, truth).mean() == pytest.approx(0.9, abs=0.01)
    np.testing.assert_array_equal(calibrated.estimate, prediction.estimate)


def test_few_examples_still_cover_new_entries_on_average():
    rng = np.random.default_rng(0)
    prediction, truth = too_narrow(2000, rng)
    coverages = [is_covered(calibration_on(*too_narrow(15, rng)).apply(prediction), truth) for _ in range(400)]
    assert np.mean(coverages) > 0.89  # their plain 90% quantile would cover 85%


def test_the_strongest_estimates_are_covered_though_they_are_noisier():
    def noise(estimate):
        return np.where(np.abs(estimate) > 2, 3, 1)

    rng = np.random.default_rng(0)
    calibration = calibration_on(*too_narrow(50_000, rng, noise))
    prediction, truth = too_narrow(50_000, rng, noise)
    covered = is_covered(calibration.apply(prediction), truth)
    assert covered.mean() == pytest.approx(0.9, abs=0.01)
    assert covered[np.abs(prediction.estimate) > 2.4].mean() == pytest.approx(0.9, abs=0.04)


def test_entries_that_err_together_count_as_one():
    prediction, truth = too_narrow(2000, np.random.default_rng(0))
    in_20_groups = Calibration.fitted(prediction, truth, groups=np.arange(2000) % 20)
    assert is_covered(in_20_groups.apply(prediction), truth).mean() == pytest.approx(0.9 * 21 / 20, abs=0.005)
