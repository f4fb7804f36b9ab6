"""All that a report says of some runs. The terminal, the page and the dashboard each show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from genefill.metrics import direction, headline
from genefill.report.answer import sentences
from genefill.report.labels import CONDITION
from genefill.report.ranks import MeanRanks, mean_ranks
from genefill.report.runs import RunTable, count_of_runs
from genefill.report.statistics import summarize
from genefill.support.display import listed
from genefill.support.errors import Refusal, unknown


@dataclass(frozen=True)
class Standings:
    """The solvers under one metric. `summary` is as `statistics.summarize` gives it, and `answer` tells it."""

    metric: str
    summary: pd.DataFrame
    ranks: MeanRanks | None
    answer: list[str]

    @property
    def title(self) -> str:
        better_side = {1: " (higher is better)", -1: " (lower is better)", 0: ""}
        return self.metric + better_side[direction(self.metric)]


@dataclass(frozen=True)
class Comparison:
    runs: RunTable
    standings: list[Standings]
    reference: str | None

    @classmethod
    def of(cls, runs: RunTable, metrics: Sequence[str] = (), reference: str | None = None) -> Self:
        """Compare under these metrics, or else under the headline ones, with the reference or else with the best."""
        solvers = set(runs.labels.solver)
        if reference is not None and reference not in solvers:
            raise unknown("reference solver", reference, solvers)
        for metric in metrics:
            if metric not in runs.metrics:
                raise unknown("metric", metric, runs.metrics.columns)

        names = list(dict.fromkeys(metrics)) or _headline_metrics(runs.metrics)
        standings = []
        for metric, summary in summarize(runs.labels, runs.metrics, names, reference).items():
            ranks = mean_ranks(summary)
            standings.append(Standings(metric, summary, ranks, sentences(summary, metric, ranks, reference)))
        if not standings:
            failed = sum(runs.labels.status != "FINISHED")
            raise Refusal(f"none of the {len(runs.labels)} runs ({failed} failed) has a score to compare; try --metric")
        return cls(runs, standings, reference)

    @property
    def notes(self) -> list[str]:
        """What was left out, and what flatters a score."""
        return [*self.runs.notes, *self._notes_on_undefined_scores(), *self._notes_on_selection()]

    def _notes_on_undefined_scores(self) -> list[str]:
        labels = self.runs.labels
        notes = []
        for standings in self.standings:
            is_defined = np.isfinite(self.runs.metrics[standings.metric])
            others_have_it = is_defined.groupby([labels[label] for label in CONDITION]).transform("any")
            unscored = labels.solver[others_have_it & ~is_defined & (labels.status == "FINISHED")]
            if len(unscored):
                runs = f"{count_of_runs(len(unscored))} of {listed(unscored)}"
                notes.append(f"Left out of the means: {runs} that gave no finite {standings.metric}.")
        return notes

    def _notes_on_selection(self) -> list[str]:
        labels = self.runs.labels.assign(method=self.runs.params["solver.name"])
        settings = labels.groupby([*CONDITION, "method"]).solver.nunique()
        swept = settings[settings > 1].index.get_level_values("method")
        if swept.empty:
            return []
        selection = (
            f"Several settings of {listed(swept)} were tried. Picking the best of them selects on the test masks, "
            "so its score is optimistic: confirm it on new seeds."
        )
        return [selection]

    @property
    def method(self) -> str:
        """How the verdicts were reached."""
        pairs = "every pair of solvers" if self.reference is None else f"every comparison with {self.reference}"
        return (
            "Solvers are ranked and tested on the masks that they share. The test is the paired t-test, "
            f"Holm-corrected over {pairs} in this whole report, at the 5% level."
        )


def _headline_metrics(metrics: pd.DataFrame) -> list[str]:
    """Runs on different kinds of data have different metrics, and each set of metrics has its own headline."""
    headlines = set()
    for is_present in metrics.notna().drop_duplicates().to_numpy():
        metric = headline(metrics.columns[is_present])
        if metric:
            headlines.add(metric)
    return sorted(headlines)
