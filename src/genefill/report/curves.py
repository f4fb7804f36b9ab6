"""A score along one swept option, with everything else held still."""

import pandas as pd

from genefill.report.labels import FRACTION, SETTING, settings_of
from genefill.report.runs import RunTable
from genefill.report.statistics import means_over_seeds


def curves(runs: RunTable, metric: str, option: str) -> pd.DataFrame:
    """A row for each point: the other settings, the option's `value`, and the mean, ci95 and n there.

    The points of a curve differ in this option alone, and come in its order. A sweep that moves one option at a time
    also has lone points, which are left out. So is null among numbers, where the solver chose the value itself.
    """
    texts = runs.params[option]
    numbers = pd.to_numeric(texts, errors="coerce")
    is_numeric = numbers.notna().eq(texts.notna() & texts.ne("None")).all()
    without_option = runs.params.assign(**{option: "0" if option == FRACTION else "None"})
    scores = settings_of(without_option).assign(value=numbers if is_numeric else texts, score=runs.metrics[metric])
    points = means_over_seeds(scores.dropna(), [*SETTING, "value"]).reset_index()
    return points[points.duplicated(SETTING, keep=False)]
