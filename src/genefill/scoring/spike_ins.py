"""A real truth for real holes: proteins that were spiked in at known doses, among others that don't change."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from genefill.data.fit import filled
from genefill.metrics import aupr
from genefill.scoring.base import Scores, Trial
from genefill.support.errors import Refusal
from genefill.support.options import Positive, Share

PAIRS = ((12500, 5000), (25000, 5000), (25000, 2500), (5000, 500), (25000, 500), (5000, 250))
"""Pairs of ups1's doses in amol, from 2.5-fold to 50-fold, and from well measured to mostly missing."""
VARIANCE_FLOOR = 1e-5
"""A protein that is filled with one value has no variance. As in limma, it gets this share of the median one."""
MOST_PRIOR_DEGREES = 1e4
"""Variances that differ no more than chance makes them are as good as pooled."""


@dataclass(frozen=True)
class SpikeIns:
    """Compares pairs of doses in the filled matrix, by a moderated t-test of each protein.

    `fold_change_error` is the root mean square error of the spiked proteins' log2 fold changes, `spiked_aupr` the area
    under the precision-recall curve for them, and `false_discoveries` the number of other proteins that are called.
    The first is over all pairs together, and the others are means over them.

    Args:
        pairs: The pairs of doses to compare, in amol.
        level: The false discovery rate at which proteins are called (Benjamini and Hochberg).
    """

    pairs: tuple[tuple[Positive, Positive], ...] = PAIRS
    level: Share = 0.05

    needs = ("estimate", "log2_doses", "spiked")

    def score(self, trial: Trial) -> Scores:
        values = filled(trial.problem, trial.fit)
        log2_doses = trial.dataset.truths["log2_doses"]
        spiked = trial.dataset.truths["spiked"]
        table = pd.DataFrame([self._compare(values, log2_doses, spiked, pair) for pair in self.pairs])
        metrics = table.drop(columns=["dose", "other_dose"]).mean()
        metrics["fold_change_error"] = np.sqrt(np.mean(table.fold_change_error**2))
        return Scores(metrics.to_dict(), tables={"spike_ins": table})

    def _compare(
        self, values: np.ndarray, log2_doses: np.ndarray, spiked: np.ndarray, pair: tuple[float, float]
    ) -> dict[str, float]:
        from scipy.stats import false_discovery_control

        first, second = (values[np.isclose(log2_doses, np.log2(dose))] for dose in pair)
        if not (len(first) and len(second)):
            raise Refusal(f"the samples' doses don't include both {pair[0]:g} and {pair[1]:g}")
        test = moderated_t(first, second)
        errors = test.differences[spiked] - np.log2(pair[0] / pair[1])
        is_called = false_discovery_control(test.p_values) < self.level
        return {
            "dose": pair[0],
            "other_dose": pair[1],
            "fold_change_error": float(np.sqrt(np.mean(errors**2))),
            "spiked_aupr": aupr(spiked, -test.p_values),
            "false_discoveries": int(np.count_nonzero(is_called & ~spiked)),
        }


class Test(NamedTuple):
    differences: np.ndarray
    p_values: np.ndarray


def moderated_t(first: np.ndarray, second: np.ndarray) -> Test:
    """A two-sided test of each column, whose variance is shrunk toward the others' as in limma (Smyth 2004)."""
    degrees = len(first) + len(second) - 2
    variances = (len(first) * first.var(axis=0) + len(second) * second.var(axis=0)) / degrees
    variances = np.maximum(variances, VARIANCE_FLOOR * np.median(variances[variances > 0]))

    logs = np.log(variances) - special.digamma(degrees / 2) + np.log(degrees / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, degrees / 2)
    prior_degrees = MOST_PRIOR_DEGREES
    if excess > special.polygamma(1, MOST_PRIOR_DEGREES / 2):
        prior_degrees = optimize.brentq(lambda d: special.polygamma(1, d / 2) - excess, 1e-3, MOST_PRIOR_DEGREES)
    prior_variance = np.exp(logs.mean() + special.digamma(prior_degrees / 2) - np.log(prior_degrees / 2))

    moderated = (prior_degrees * prior_variance + degrees * variances) / (prior_degrees + degrees)
    differences = first.mean(axis=0) - second.mean(axis=0)
    t = differences / np.sqrt(moderated * (1 / len(first) + 1 / len(second)))
    return Test(differences, 2 * special.stdtr(prior_degrees + degrees, -np.abs(t)))
