"""Solvers' mean ranks over datasets, and how far two must differ for that to mean anything.

Reference: Demšar, Statistical comparisons of classifiers over multiple data sets, JMLR, 2006, §3.2.2.
"""

import math
from typing import NamedTuple

import pandas as pd

from genefill.report.labels import CONDITION
from genefill.report.statistics import LEVEL


class MeanRanks(NamedTuple):
    """Patterns on one dataset aren't independent, so their ranks are averaged first, and each dataset counts once.

    Attributes:
        ranks: By solver, from the best down.
        unranked: The solvers that lack a score in some condition, whose mean rank would be over an easier set.
    """

    ranks: pd.Series
    datasets: int
    conditions: int
    unranked: list[str]

    def critical_difference(self) -> float:
        """Nemenyi's: two mean ranks that are further apart than this differ at the 5% level."""
        from scipy.stats import studentized_range  # slow to import, and only the page needs it

        solvers = len(self.ranks)
        quantile = studentized_range.ppf(1 - LEVEL, solvers, math.inf)
        return float(quantile * math.sqrt(solvers * (solvers + 1) / (12 * self.datasets)))


def mean_ranks(summary: pd.DataFrame) -> MeanRanks | None:
    """None unless at least two solvers are ranked in all of at least two conditions."""
    by_condition = summary.pivot(index=CONDITION, columns="solver", values="rank").dropna(how="all")
    complete = by_condition.dropna(axis="columns")
    if min(complete.shape) < 2:
        return None
    by_dataset = complete.rank(axis="columns").groupby("dataset").mean()
    unranked = list(by_condition.columns.difference(complete.columns))
    return MeanRanks(by_dataset.mean().sort_values(kind="stable"), len(by_dataset), len(complete), unranked)
