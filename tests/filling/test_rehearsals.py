"""`auto` is judged by its own folds, with no second fit, and the figures are still true."""

import numpy as np
import pytest

import genefill
from genefill.solvers.auto.solver import Auto


@pytest.fixture
def fits(monkeypatch):
    """Counts the fits that `auto` makes."""
    made = []
    fit = Auto.fit
    monkeypatch.setattr(Auto, "fit", lambda self, problem: made.append(fit(self, problem)) or made[-1])
    return made


def test_one_fit_gives_the_true_error_on_the_log_scale(fits):
    rng = np.random.default_rng(0)
    logs = 20 + rng.normal(size=(30, 3)) @ rng.normal(size=(3, 600)) + rng.normal(0, 0.5, (30, 600))
    holes = rng.random(logs.shape) < 0.15
    holes[:, 7] = True
    metrics = genefill.assess(np.where(holes, np.nan, 2**logs), scale="log").metrics
    (fit,) = fits
    holes[:, 7] = False
    assert metrics["rmse"] == pytest.approx(np.std((np.log2(fit.estimate) - logs)[holes]), rel=0.06)
    covered = (fit.lower <= 2**logs) & (2**logs <= fit.upper)
    assert metrics["coverage"] == pytest.approx(covered[holes].mean(), abs=0.025)


def test_pure_noise_earns_no_gain(fits):
    """A held-out value that reached its own prediction would show as one."""
    rng = np.random.default_rng(1)
    noise = np.where(rng.random((30, 600)) < 0.15, np.nan, rng.normal(size=(30, 600)))
    assessment = genefill.assess(noise)
    assert len(fits) == 1
    assert assessment.metrics["error_removed"] < 0.005
    assert "no better than the mean control" in assessment.verdict
