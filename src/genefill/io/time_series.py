"""Split a dataset's samples into time series."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genefill.data.dataset import Dataset
from genefill.io.cells import as_number, is_number
from genefill.io.lookup import records_by_label
from genefill.io.records import numbers_in
from genefill.support.errors import Refusal


def with_series(dataset: Dataset, time: str) -> Dataset:
    """`time` heads the samples' labels or a column of times, or is a file of sample, time and any series."""
    named_series = None
    if _labels_are_times(dataset.rows, time):
        times = np.array([as_number(str(label)) for label in dataset.rows])
    elif time in dataset.columns:
        times = dataset.values[:, list(dataset.columns).index(time)]
        dataset = _without_column(dataset, time)
    elif Path(time).expanduser().exists():
        records = records_by_label(time, dataset.rows).fillna("")
        times = numbers_in(records, records.columns[1], time)
        if records.shape[1] > 2:
            named_series, _ = pd.factorize(records.iloc[:, 2])
    else:
        raise Refusal(f"dataset.time={time!r} is neither a file, nor a column, nor the heading of numeric labels")

    if np.isnan(times).any():
        raise Refusal(f"the sample {dataset.rows[np.isnan(times).argmax()]!r} has no time")
    if named_series is None:
        return replace(dataset, series=series_of(times))
    if (pd.Series(times).groupby(named_series).diff() <= 0).any():
        raise Refusal(f"{time}: the samples of each series must be in order of time in the matrix")
    return replace(dataset, series=named_series)


def series_of(times: np.ndarray) -> np.ndarray:
    """A new series starts wherever time doesn't go on."""
    return np.cumsum(np.diff(times, prepend=-np.inf) <= 0)


def _labels_are_times(labels: pd.Index, heading: str) -> bool:
    return heading.lower() == str(labels.name).lower() and all(is_number(str(label)) for label in labels)


def _without_column(dataset: Dataset, name: str) -> Dataset:
    kept = dataset.columns != name
    regulators = None if dataset.regulators is None else dataset.regulators[kept]
    perturbed = None if dataset.perturbed is None else dataset.perturbed[:, kept]
    values = dataset.values[:, kept]
    return replace(dataset, values=values, columns=dataset.columns[kept], regulators=regulators, perturbed=perturbed)
