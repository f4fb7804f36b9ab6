"""Hold entries out of a `Problem`, in the shape of its own holes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from genefill.data.counts import are_molecules
from genefill.data.dataset import Problem
from genefill.data.related import Related
from genefill.missingness import Holdout, Random, Thinning, split
from genefill.support.errors import Refusal
from genefill.support.randomness import generator
from genefill.validation.related import as_patchy_as_in_the_holes

TUNING_SHARE = 0.05
"""Enough to choose a setting by, and so little that the best setting for the rest suits the whole too."""
ENOUGH_ENTRIES = 200
"""A small matrix gives up more than the share asked for to reach this many, which judge an RMSE to about 5%."""
LARGEST_SHARE = 0.2
"""It gives up no more than this, or what is left would be too unlike the whole."""


class Split(NamedTuple):
    """The problem without some entries, and those entries.

    Attributes:
        training: The `Problem` to fit while tuning.
        holdout: The entries that it lacks, as `rows`, `columns` and their `truth`.
    """

    training: Problem
    holdout: Holdout

    @classmethod
    def without(cls, problem: Problem, mask: np.ndarray) -> Split:
        """Hold out the masked entries of a real-valued problem."""
        training, holdout = split(problem, mask)
        priors = dict(problem.priors)
        for name, prior in priors.items():
            if isinstance(prior, Related):
                priors[name] = as_patchy_as_in_the_holes(prior, problem, training, holdout)
        return cls(replace(training, priors=priors), holdout)


def hold_out(
    problem: Problem, fraction: float = TUNING_SHARE, *, whole_genes: bool | None = None, fold: int = 0
) -> Split:
    """Split off about `fraction` of the observed entries, in the shape of the problem's own holes.

    Whole rows or columns are held out in the measure that the holes lie in empty ones. For the rest, random
    rows each borrow the holes of another row, so scattered holes give scattered entries and a missing block
    gives more rows of that block. If the holes are too few, entries drawn uniformly make up the number.
    Whole counts are thinned.

    Args:
        problem: What the solver was given.
        fraction: The share of the observed entries to hold out.
        whole_genes: False holds out no whole row or column, and True nothing else.
        fold: Each number gives another, independent split.
    """
    rng = generator(problem.seed, f"validation {fold}")
    if problem.kind == "counts":
        thinned = are_molecules(problem.values)
        pattern = Thinning(fraction) if thinned else Random(fraction)
        return Split(*split(problem, pattern.mask(problem, rng), thinned))

    observed = problem.observed
    entries_per_pair = 2 if problem.symmetric else 1
    count = np.count_nonzero(observed)
    fewest = min(ENOUGH_ENTRIES * entries_per_pair, LARGEST_SHARE * count)
    wanted = max(fraction * count, fewest, 1.0)
    in_rows, in_columns = _whole_line_shares(problem, whole_genes)

    mask = np.zeros(problem.shape, bool)
    mask[_some_rows(observed, in_rows * wanted, rng)] = True
    if not problem.symmetric:  # on a symmetric map, `split` takes each row's column along
        mask[:, _some_rows(observed.T, in_columns * wanted, rng)] = True
    scattered = round(1 - (in_rows + in_columns), 9)  # rounded, so that shares that add up to 1 leave exactly 0
    mask |= _borrowed_holes(observed, scattered * wanted / entries_per_pair, rng)

    training, holdout = Split.without(problem, mask)
    if not len(holdout) or not training.observed.any():
        raise Refusal("too few values are observed to choose settings on held-out ones; give the settings")
    return Split(training, holdout)


def empty_shares(problem: Problem) -> tuple[float, float]:
    """The shares of the holes that lie in empty rows and in empty columns. Those in both count half to each."""
    holes = max(int(np.count_nonzero(~problem.observed)), 1)
    empty_rows = np.count_nonzero(~problem.measured.rows)
    empty_columns = np.count_nonzero(~problem.measured.columns)
    in_both = empty_rows * empty_columns
    in_rows = empty_rows * problem.shape[1] - in_both / 2
    in_columns = empty_columns * problem.shape[0] - in_both / 2
    return float(in_rows / holes), float(in_columns / holes)


def _whole_line_shares(problem: Problem, whole_genes: bool | None) -> tuple[float, float]:
    """The shares of the held-out entries that are to be whole rows, and whole columns."""
    if whole_genes is False:
        return 0.0, 0.0
    in_rows, in_columns = empty_shares(problem)
    total = in_rows + in_columns
    if not whole_genes:
        return in_rows, in_columns
    if total > 0:
        return in_rows / total, in_columns / total
    return (0.5, 0.5) if problem.kind == "interactions" else (0.0, 1.0)


def _leading(sizes: np.ndarray, wanted: float) -> np.ndarray:
    """True for the first items whose sizes add up nearest to `wanted`, and for at least one unless that is 0."""
    if wanted <= 0:
        return np.zeros(len(sizes), bool)
    totals = np.cumsum(sizes)
    brings_total_nearer = totals - sizes / 2 <= wanted
    is_first = totals == sizes
    return (sizes > 0) & (brings_total_nearer | is_first)


def _some_rows(observed: np.ndarray, wanted: float, rng: np.random.Generator) -> np.ndarray:
    """Random rows that hold about this many observed entries together."""
    order = rng.permutation(len(observed))
    return order[_leading(observed.sum(axis=1)[order], wanted)]


def _borrowed_holes(observed: np.ndarray, wanted: float, rng: np.random.Generator) -> np.ndarray:
    """About this many observed entries: random rows each lose those that another random row lacks."""
    rows = rng.permutation(np.flatnonzero(observed.any(axis=1)))
    lenders = np.roll(rows, 1)
    borrowed = observed[rows] & ~observed[lenders]
    sizes = borrowed.sum(axis=1)
    sizes[sizes == observed.sum(axis=1)[rows]] = 0  # no row gives up all that it has
    borrows = _leading(sizes, wanted)
    mask = np.zeros_like(observed)
    mask[rows[borrows]] = borrowed[borrows]

    shortfall = round(wanted - sizes.sum())
    if shortfall > 0:
        mask.flat[rng.choice(np.flatnonzero(observed & ~mask), shortfall, replace=False)] = True
    return mask
