"""Choose settings by the error on held-out entries."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.metrics import rmse
from genefill.missingness import Holdout
from genefill.support.errors import Refusal
from genefill.support.progress import progress

MOST_MOVES = 12
"""A search moves one setting at most this often, which with a factor of 2 spans more than three decades."""
LEAST_GAIN = 5e-4
"""A move must lower the error by this share. Smaller gains aren't worth another fit."""


@dataclass(frozen=True)
class Choice:
    """What `choose` and `search` found.

    Attributes:
        settings: The best settings.
        fitted: What was fitted with them.
        path: A row for each setting that was tried, with its `rmse`.
    """

    settings: Mapping[str, Any]
    fitted: Any
    path: pd.DataFrame


class _Attempt(NamedTuple):
    settings: Mapping[str, Any]
    fitted: Any
    error: float


class _Judge:
    """Scores what was fitted on the held-out entries, and keeps a record of each attempt."""

    def __init__(self, holdout: Holdout, predict: Callable[[Any], np.ndarray] | None) -> None:
        self._truth = holdout.truth
        self._predict = predict or holdout.predicted
        self._record: list[dict[str, Any]] = []

    def attempt(self, settings: Mapping[str, Any], fitted: Any) -> _Attempt:
        error = rmse(self._truth, self._predict(fitted))
        self._record.append({**settings, "rmse": error})
        return _Attempt(settings, fitted, error)

    def choice(self, best: _Attempt) -> Choice:
        return Choice(best.settings, best.fitted, pd.DataFrame(self._record))


def choose(
    candidates: Iterable[tuple[Mapping[str, Any], Any]],
    holdout: Holdout,
    *,
    predict: Callable[[Any], np.ndarray] | None = None,
    patience: int | None = None,
) -> Choice:
    """The candidate with the least held-out error.

    Args:
        candidates: Pairs of settings and what they fitted. A generator fits only those that are looked at.
        holdout: The held-out entries, from `hold_out`.
        predict: Gives the held-out entries from what was fitted, if that is not itself an estimate.
        patience: Stop after this many candidates in a row that are no better.
    """
    judge = _Judge(holdout, predict)
    best = _Attempt({}, None, np.inf)
    since_best = 0
    for settings, fitted in progress(candidates, "tuning"):
        attempt = judge.attempt(settings, fitted)
        if attempt.error < best.error:
            best = attempt
            since_best = 0
        else:
            since_best += 1
        if since_best == patience:
            break
    if np.isinf(best.error):
        raise Refusal("no setting that was tried gave a finite estimate")
    return judge.choice(best)


def search(
    fit: Callable[[Mapping[str, float], Any], Any],
    start: Mapping[str, float],
    factors: Mapping[str, float],
    holdout: Holdout,
    *,
    predict: Callable[[Any], np.ndarray] | None = None,
    limits: Mapping[str, tuple[float, float]] | None = None,
) -> Choice:
    """Multiply each setting in turn by its factor while the held-out error falls, or failing that divide it.

    Args:
        fit: Takes the settings and the best fit so far (None at first), from which it may start.
        start: The first value of each setting.
        factors: What each setting is multiplied or divided by in one move.
        holdout, predict: As for `choose`.
        limits: The least and the greatest value to try, for any of the settings.
    """
    judge = _Judge(holdout, predict)

    def descend(best: _Attempt, name: str, factor: float) -> _Attempt:
        lowest, highest = (limits or {}).get(name, (0, np.inf))
        for _ in range(MOST_MOVES):
            value = best.settings[name] * factor
            if not lowest <= value <= highest:
                break
            settings = {**best.settings, name: value}
            attempt = judge.attempt(settings, fit(settings, best.fitted))
            if not attempt.error < best.error * (1 - LEAST_GAIN):  # NaN is no gain either
                break
            best = attempt
        return best

    best = judge.attempt(start, fit(start, None))
    for name, factor in progress(factors.items(), "tuning"):
        multiplied = descend(best, name, factor)
        best = descend(best, name, 1 / factor) if multiplied is best else multiplied
    return judge.choice(best)
