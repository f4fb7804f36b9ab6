import numpy as np
import pytest
from scipy import stats

from genefill import Dataset, Fit
from genefill.scoring.base import Trial
from genefill.scoring.spike_ins import SpikeIns, moderated_t


def test_the_moderated_t_is_uniform_under_the_null_and_beats_the_plain_one():
    rng = np.random.default_rng(0)
    spreads = np.sqrt(6 / rng.chisquare(6, 20_000))
    first, second = rng.normal(0, spreads, (2, 3, 20_000))
    assert stats.kstest(moderated_t(first, second).p_values, "uniform").pvalue > 0.01
    moderated = np.mean(moderated_t(first + 3, second).p_values < 0.01)
    assert moderated > 1.2 * np.mean(stats.ttest_ind(first + 3, second).pvalue < 0.01)


def test_a_fill_is_scored_by_the_fold_changes_that_it_gives():
    log2_doses = np.repeat([1.0, 4.0], 3)
    spiked = np.arange(200) < 20
    truth = np.outer(log2_doses, spiked) + np.random.default_rng(0).normal(0, 0.05, (6, 200))
    holes = np.outer(log2_doses == 1, spiked)
    dataset = Dataset.of(np.where(holes, np.nan, truth), truths={"log2_doses": log2_doses, "spiked": spiked})
    trial = Trial(dataset, dataset.problem(), None, Fit(estimate=truth + 1))
    metrics = SpikeIns(pairs=((16, 2),)).score(trial).metrics
    assert metrics["fold_change_error"] == pytest.approx(1, abs=0.03)
    assert metrics["spiked_aupr"] == pytest.approx(1)
    assert metrics["false_discoveries"] <= 3
