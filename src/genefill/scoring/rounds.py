"""How many strong interactions a lab would find by measuring the likeliest pairs first, in rounds."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout, each_pair_once
from genefill.scoring.base import Scores, Trial
from genefill.scoring.figures.style import BLUE, GREY, key_below
from genefill.scoring.strong import THRESHOLDS, is_strong, strong_scores
from genefill.support.options import Count, Finite, Share

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Rounds:
    """Measure the hidden pairs that the shortlist ranks first, fit again, and repeat.

    The hidden entries stand for the lab: a pair's value is shown to the solver only once it has been picked. A hit is a
    strong pair, and the cost is the share of the map's pairs that has been measured. `hit_recovery` is the share of all
    hits that is known after the last round, and `random_hit_share` is what picking at random would give on average.

    Args:
        rounds: How many times pairs are picked.
        batch: The share of the map's pairs that each round measures.
        sign: Which strong interactions are sought.
        threshold: The score past which a pair is strong. The default is −2.5, or 2 for positive ones.
    """

    rounds: Count = 3
    batch: Share = 0.05
    sign: Literal["negative", "positive"] = "negative"
    threshold: Finite | None = None

    needs = ("estimate", "holdout", "interactions")

    def score(self, trial: Trial) -> Scores:
        assert trial.holdout is not None and trial.refit is not None
        problem, fit, unmeasured = trial.problem, trial.fit, trial.holdout
        known = problem.values[each_pair_once(problem, problem.observed)]
        all_pairs = len(known) + len(unmeasured)
        measured = [len(known)]
        hits = [self._count_hits(known)]
        hidden_hits = self._count_hits(unmeasured.truth)

        for number in range(self.rounds):
            if number > 0:
                fit = trial.refit(problem)
            is_picked = self._likeliest(fit, unmeasured, max(round(self.batch * all_pairs), 1))
            picked = unmeasured.part(is_picked)
            problem = _with_measured(problem, picked)
            unmeasured = unmeasured.part(~is_picked)
            measured.append(measured[-1] + len(picked))
            hits.append(hits[-1] + self._count_hits(picked.truth))
            if not len(unmeasured):
                break

        table = pd.DataFrame({"round": range(len(hits)), "pairs_measured": measured, "hits": hits})
        all_hits = (hits[0] + hidden_hits) or np.nan
        at_random = hits[0] + hidden_hits * (table.pairs_measured - measured[0]) / len(trial.holdout)
        table = table.assign(
            share_measured=table.pairs_measured / all_pairs,
            share_of_hits=table.hits / all_hits,
            share_of_hits_at_random=at_random / all_hits,
        )
        last = table.iloc[-1]
        metrics = {
            "hit_recovery": last.share_of_hits,
            "random_hit_share": last.share_of_hits_at_random,
            "share_measured": last.share_measured,
        }
        return Scores(metrics, {"rounds": table}, {"rounds": partial(_draw, table, self.sign)})

    @property
    def _thresholds(self) -> dict[str, float]:
        return THRESHOLDS if self.threshold is None else THRESHOLDS | {self.sign: self.threshold}

    def _count_hits(self, values: np.ndarray) -> int:
        return int(is_strong(values, self._thresholds)[self.sign].sum())

    def _likeliest(self, fit: Fit, pairs: Holdout, count: int) -> np.ndarray:
        lower = upper = None
        if fit.lower is not None:
            lower, upper = pairs.predicted(fit.lower), pairs.predicted(fit.upper)
        scores = strong_scores(pairs.predicted(fit.estimate), lower, upper, self._thresholds)[self.sign]
        is_picked = np.zeros(len(pairs), bool)
        is_picked[np.argsort(-scores, kind="stable")[:count]] = True
        return is_picked


def _with_measured(problem: Problem, pairs: Holdout) -> Problem:
    values = problem.values.copy()
    values[pairs.rows, pairs.columns] = pairs.truth
    if problem.symmetric:
        values[pairs.columns, pairs.rows] = pairs.truth
    return replace(problem, values=values)


def _draw(table: pd.DataFrame, sign: str, figure: Figure) -> None:
    axes = figure.subplots()
    cost = 100 * table.share_measured
    axes.plot(cost, 100 * table.share_of_hits, "o-", color=BLUE, label="measuring the likeliest pairs first")
    axes.plot(cost, 100 * table.share_of_hits_at_random, "--", color=GREY, label="measuring at random, on average")
    axes.set(
        xlabel="pairs measured (% of the map)",
        ylabel=f"strong {sign} pairs found (% of all)",
        title="Hits against cost\nEach dot is the start, or the end of a round",
        xlim=(0, None),
        ylim=(0, 100),
    )
    key_below(axes)
