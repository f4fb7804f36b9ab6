"""What the methods that infer a network share: which samples are paired, and which genes may regulate."""

from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Problem
from genefill.support.errors import Refusal
from genefill.support.resources import require_memory

BYTES_PER_PAIR = 32
"""What a dense network needs for each pair of genes: four float64 copies, while it is made and scored."""


class SamplePairs(NamedTuple):
    """For each pair, the problem's row that gives the regulators' values, and the row that gives the targets'."""

    predictor_rows: np.ndarray
    target_rows: np.ndarray


def sample_pairs(problem: Problem, dynamic: bool) -> SamplePairs:
    """Pair each sample with itself, or if `dynamic` with the next one in its time series."""
    samples, genes = problem.shape
    pairs = _steps_in_time(problem) if dynamic else SamplePairs(np.arange(samples), np.arange(samples))
    if len(pairs.target_rows) < 2 or genes < 2:
        needed = "steps in time" if dynamic else "samples"
        raise Refusal(f"a network needs two genes and two {needed}")
    return pairs


def _steps_in_time(problem: Problem) -> SamplePairs:
    series = np.zeros(problem.shape[0]) if problem.series is None else problem.series
    rows = np.argsort(series, kind="stable")
    earlier = rows[:-1]
    later = rows[1:]
    same_series = series[earlier] == series[later]
    return SamplePairs(earlier[same_series], later[same_series])


def may_regulate(problem: Problem) -> np.ndarray:
    """Which of the problem's columns may have edges to others."""
    if problem.regulators is None:
        return np.ones(problem.shape[1], bool)
    return problem.regulators


def require_dense_network(problem: Problem) -> None:
    require_memory(BYTES_PER_PAIR * problem.shape[1] ** 2, "a dense network", "keep fewer genes")
