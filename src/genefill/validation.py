"""Hold entries out of a `Problem`, and choose settings by the error on them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.counts import are_whole
from genefill.data.dataset import Problem
from genefill.metrics import rmse
from genefill.missingness import Holdout, Random, Thinning, split
from genefill.support.errors import Refusal
from genefill.support.progress import progress
from genefill.support.randomness import generator

MOST_MOVES, LEAST_GAIN = 12, 5e-4
ENOUGH_ENTRIES = 200
"""A small matrix gives up more than the share asked for, up to a fifth, to reach this many."""


def hold_out(
    problem: Problem, fraction: float = 0.05, *, whole_genes: bool | None = None, fold: int = 0
) -> tuple[Problem, Holdout]:
    """Split off about `fraction` of the observed entries, in the shape of the problem's own holes.

    Whole rows or columns are held out in the measure that the holes lie in empty ones. For the rest, random
    rows each borrow the holes of another row, so scattered holes give scattered entries and a missing block
    gives more rows of that block. If the holes are too few, entries drawn uniformly make up the number.
    Whole counts are thinned.

    Args:
        whole_genes: False holds out no whole row or column, and True nothing else.
        fold: Each gives another, independent split.
    """
    rng = generator(problem.seed, f"validation {fold}")
    if problem.kind == "counts":
        pattern = (Thinning if are_whole(problem.values.data) else Random)(fraction)
        return split(problem, pattern.mask(problem, rng), thinned=isinstance(pattern, Thinning))
    observed = problem.observed
    count = int(np.count_nonzero(observed))
    wanted = max(fraction * count, min(ENOUGH_ENTRIES * (1.0 + problem.symmetric), count / 5), 1.0)
    shares = np.zeros(2) if whole_genes is False else np.array(empty_shares(problem))
    if whole_genes and shares.any():
        shares /= shares.sum()

    mask = np.zeros(problem.shape, bool)
    mask[_some_lines(observed, shares[0] * wanted, rng)] = True
    if not problem.symmetric:
        mask[:, _some_lines(observed.T, shares[1] * wanted, rng)] = True
    # On a symmetric map each entry takes its mirror image along.
    mask |= _borrowed_holes(observed, round(1 - shares.sum(), 9) * wanted / (1 + problem.symmetric), rng)

    training, holdout = split(problem, mask)
    if not len(holdout) or not training.observed.any():
        raise Refusal("too few values are observed to choose settings on held-out ones; give the settings")
    return training, holdout


def folds(problem: Problem, count: int, enough: int) -> list[Callable[[], tuple[Problem, Holdout]]]:
    """Up to `count` splits that each hold out that share of the entries, or fewer once they hold out `enough`.

    They partition the entries at random, and for every three there is one more in the shape of the holes.
    Each is a function, since a large problem's folds wouldn't fit in memory together.
    """
    entries = np.flatnonzero(np.triu(problem.observed) if problem.symmetric else problem.observed)
    parts = np.array_split(generator(problem.seed, "folds").permutation(entries), min(count, len(entries)))

    def at_random(part: np.ndarray) -> tuple[Problem, Holdout]:
        mask = np.zeros(problem.shape, bool)
        mask.flat[part] = True
        return split(problem, mask)

    made: list[Callable[[], tuple[Problem, Holdout]]] = []
    for number, part in enumerate(parts[: max(-(-enough // len(parts[0])), 1)]):
        made.append(partial(at_random, part))
        made += [partial(hold_out, problem, 1 / count, whole_genes=False, fold=number)] * (number % 3 == 0)
    return made


def empty_shares(problem: Problem) -> tuple[float, float]:
    """The shares of the holes that lie in empty rows and in empty columns."""
    holes = int(np.sum(~problem.observed))
    rows, columns = (int(np.sum(~measured)) for measured in problem.measured)
    corner = rows * columns / 2
    in_rows, in_columns = rows * problem.shape[1] - corner, columns * problem.shape[0] - corner
    return in_rows / max(holes, 1), in_columns / max(holes, 1)


def _until(sizes: np.ndarray, wanted: float) -> np.ndarray:
    """The leading items whose sizes add up nearest to `wanted`, which is at least one unless that is 0."""
    total = np.cumsum(sizes)
    return (sizes > 0) & ((total - sizes / 2 <= wanted) | (total == sizes)) & (wanted > 0)


def _some_lines(observed: np.ndarray, wanted: float, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(len(observed))
    return order[_until(observed.sum(axis=1)[order], wanted)]


def _borrowed_holes(observed: np.ndarray, wanted: float, rng: np.random.Generator) -> np.ndarray:
    rows = rng.permutation(np.flatnonzero(observed.any(axis=1)))
    borrowed = observed[rows] & ~observed[np.roll(rows, 1)]
    sizes = borrowed.sum(axis=1)
    sizes[sizes == observed.sum(axis=1)[rows]] = 0  # no row gives up all that it has
    taken = _until(sizes, wanted)
    mask = np.zeros_like(observed)
    mask[rows[taken]] = borrowed[taken]
    if taken.sum() == np.count_nonzero(sizes) and (short := round(wanted - sizes.sum())) > 0:
        mask.flat[rng.choice(np.flatnonzero(observed & ~mask), short, replace=False)] = True
    return mask


@dataclass(frozen=True)
class Choice:
    """The best settings, what was fitted with them, and each tried setting with its `rmse`."""

    settings: Mapping[str, Any]
    fitted: Any
    path: pd.DataFrame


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
        predict: Gives the held-out entries from what was fitted, if that is not itself an estimate.
        patience: Stop after this many candidates in a row that are no better.
    """
    tried: list[dict[str, Any]] = []
    best, least, since = None, np.inf, 0
    for settings, fitted in progress(candidates, "tuning"):
        error = rmse(holdout.truth, (predict or holdout.predicted)(fitted))
        tried.append({**settings, "rmse": error})
        best, least, since = ((settings, fitted), error, 0) if error < least else (best, least, since + 1)
        if since == patience:
            break
    if best is None:
        raise Refusal("no setting that was tried gave a finite estimate")
    return Choice(*best, pd.DataFrame(tried))


def search(
    fit: Callable[[Mapping[str, float], Any], Any],
    start: Mapping[str, float],
    factors: Mapping[str, float],
    holdout: Holdout,
    *,
    predict: Callable[[Any], np.ndarray] | None = None,
    limits: Mapping[str, tuple[float, float]] | None = None,
) -> Choice:
    """Multiply or divide each setting in turn by its factor, for as long as the held-out error falls.

    Args:
        fit: Takes the settings and the best fit so far (None at first), from which it may start.
    """
    tried: list[dict[str, Any]] = []

    def attempt(settings: Mapping[str, float], best: Any) -> tuple[float, Mapping[str, float], Any]:
        fitted = fit(settings, best)
        tried.append({**settings, "rmse": rmse(holdout.truth, (predict or holdout.predicted)(fitted))})
        return tried[-1]["rmse"], settings, fitted

    least, settings, best = attempt(start, None)
    for name, factor in progress(factors.items(), "tuning"):
        before, (low, high) = settings, (limits or {}).get(name, (0, np.inf))
        for step in (factor, 1 / factor):
            for _ in range(MOST_MOVES if settings is before else 0):
                if not low <= settings[name] * step <= high:
                    break
                moved = attempt({**settings, name: settings[name] * step}, best)
                if not moved[0] < least * (1 - LEAST_GAIN):
                    break
                least, settings, best = moved
    return Choice(settings, best, pd.DataFrame(tried))
