"""`Imputer` against scikit-learn's imputers and the low rules, on samples that none of them was fitted to.

Times are of the processor, on one thread. Ours include JAX's compilation, which a user pays once for each shape.
"""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from sklearn.impute import IterativeImputer, KNNImputer
from threadpoolctl import threadpool_limits

import genefill
from benchmarks.harness import Row, duration, verdict
from genefill.datasets.profiling import Abundances, DrugResponses
from genefill.datasets.published import Microarrays
from genefill.missingness import Censored, Random

COLUMNS = ["data", "method", "RMSE", "time", "over Imputer's", "Imputer's target holds"]

NEW_SHARE = 0.25
GASCH_GENES = 500
"""IterativeImputer fits a regression for each gene on all others, so it gets a seeded subset of the genes."""
NEIGHBOURS = (3, 5, 10, 20, 40)
SPEED_TARGET = 10
"""`Imputer` is to be this many times as fast as IterativeImputer."""


class Task(NamedTuple):
    """`new` has NaN where `truths` has a value to predict."""

    training: np.ndarray
    new: np.ndarray
    truths: np.ndarray

    def error(self, filled: np.ndarray) -> float:
        is_scored = np.isnan(self.new) & ~np.isnan(self.truths)
        return float(np.sqrt(np.mean((filled - self.truths)[is_scored] ** 2)))


class Score(NamedTuple):
    error: float
    seconds: float
    method: str


def task_of(values: np.ndarray, pattern: Random | Censored) -> Task:
    """A detection limit hides values of the training samples too. Random holes are added to the new ones only."""
    rng = np.random.default_rng(0)
    values = rng.permutation(values)
    hidden = pattern.mask(genefill.Dataset.of(values, kind="expression"), rng)
    given = np.where(hidden, np.nan, values)
    count = round(NEW_SHARE * len(values))
    training = given if isinstance(pattern, Censored) else values
    return Task(training[count:], given[:count], values[:count])


def score(imputer: Any, task: Task) -> Score:
    jax.clear_caches()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        filled = imputer.fit(task.training).transform(task.new)
        seconds = time.process_time() - start
    return Score(task.error(filled), seconds, " ".join(repr(imputer).split()))


def against_scikit_learn(name: str, task: Task, iterative: IterativeImputer | None) -> Iterator[Row]:
    """The number of neighbours is chosen on the scored entries themselves, which favours KNNImputer."""
    ours = score(genefill.Imputer(), task)
    yield [name, ours.method, f"{ours.error:.3f}", duration(ours.seconds), "", ""]
    knn = min(score(KNNImputer(n_neighbors=count, weights="distance"), task) for count in NEIGHBOURS)
    yield _peer_row(name, knn, ours, speed_target=0)
    if iterative is not None:
        yield _peer_row(name, score(iterative, task), ours, SPEED_TARGET)


def _peer_row(name: str, peer: Score, ours: Score, speed_target: float) -> Row:
    ratio = peer.seconds / ours.seconds
    holds = ours.error < peer.error and ratio >= speed_target
    return [name, peer.method, f"{peer.error:.3f}", duration(peer.seconds), f"{ratio:.1f}×", verdict(holds)]


def gasch_task(genes: int | None = None) -> Task:
    values = Microarrays("gasch").load().values
    kept = np.sort(np.random.default_rng(0).permutation(values.shape[1])[:genes])
    return task_of(values[:, kept], Random(0.1))


def gdsc_task() -> Task:
    return task_of(DrugResponses().load().values, Random(0.1))


def gasch() -> Iterator[Row]:
    iterative = IterativeImputer(max_iter=2, random_state=0)
    yield from against_scikit_learn(f"gasch, {GASCH_GENES} genes", gasch_task(GASCH_GENES), iterative)
    yield from against_scikit_learn("gasch", gasch_task(), None)


def gdsc() -> Iterator[Row]:
    yield from against_scikit_learn("gdsc", gdsc_task(), IterativeImputer(max_iter=2, random_state=0))


def low_holes() -> Iterator[Row]:
    """`min_det` needs only the sample itself. `half_min` takes each protein's least value over all the samples."""
    name = "ups1, low holes"
    task = task_of(Abundances("ups1").load().values, Censored(fraction=0.2, softness=0.1))
    ours = score(genefill.Imputer(), task)
    yield [name, ours.method, f"{ours.error:.3f}", duration(ours.seconds), "", ""]
    complete = partial(genefill.complete, np.vstack([task.new, task.training]))
    with warnings.catch_warnings(action="ignore"):
        by_rule = {"min_det": complete(solver="min_det"), "half_min": complete(solver="half_min", logs=True)}
    for rule, filled in by_rule.items():
        error = task.error(filled[: len(task.new)])
        yield [name, rule, f"{error:.3f}", "", "", verdict(ours.error < error)]


CASES = {"new_gasch": gasch, "new_gdsc": gdsc, "new_low_holes": low_holes}
