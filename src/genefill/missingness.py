"""Patterns of entries to hide.

Each pattern gives every entry a rank, and entries are hidden from the lowest rank up until `fraction` of the observed
ones are. So a mask depends on where the holes are, the pattern and the seed, and never on a solver. Only `Censored`
reads the values.

Reference: Žitnik and Zupan, J Comput Biol, 2015, §6.2.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.counts import are_molecules, in_parts
from genefill.data.dataset import Axis, Matrix, Problem
from genefill.data.layout import Turn
from genefill.support.errors import NotApplicable, Refusal
from genefill.support.options import Count, NonNegative, Share, ShareOrZero
from genefill.support.randomness import generator

LARGEST_CROSS = 0.5
"""The pairs between two disjoint sets of genes are at most half of all pairs."""


class Pattern(Protocol):
    """What a `missingness` config builds."""

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> Any:
        """True where an entry is to be hidden, or None to hide nothing. For counts it may be sparse."""


@dataclass(frozen=True)
class Holdout:
    """The positions and true values of hidden entries. A symmetric pair is listed once.

    If counts were `thinned`, the truths are the parts of them that were taken out.
    """

    rows: np.ndarray
    columns: np.ndarray
    truth: np.ndarray
    thinned: bool = False

    def __len__(self) -> int:
        return len(self.truth)

    def part(self, kept: np.ndarray) -> Holdout:
        return Holdout(self.rows[kept], self.columns[kept], self.truth[kept], self.thinned)

    def as_matrix(self, shape: tuple[int, ...]) -> np.ndarray:
        """The true values in their places, and NaN elsewhere."""
        matrix = np.full(shape, np.nan)
        matrix[self.rows, self.columns] = self.truth
        return matrix

    def predicted(self, estimate: Any) -> np.ndarray:
        """An estimate's values at the hidden entries."""
        return np.asarray(estimate[self.rows, self.columns], np.float64)


def hide(problem: Problem, pattern: Pattern) -> tuple[Problem, Holdout | None]:
    """What is left for the solver, and what it will be scored on."""
    mask = pattern.mask(problem, generator(problem.seed, "mask"))
    if mask is None:
        return problem, None
    if np.shape(mask) != problem.shape:
        raise Refusal(f"the pattern gave a mask of shape {np.shape(mask)} for a {problem.shape} matrix")
    visible, holdout = split(problem, mask, thinned=isinstance(pattern, Thinning))
    if not len(holdout):
        raise Refusal("nothing is hidden to score: raise missingness.fraction, or use missingness=none")
    entries_left = visible.values.nnz if problem.kind == "counts" else np.count_nonzero(visible.observed)
    if not entries_left:
        raise Refusal("nothing is observed once the entries are hidden: lower missingness.fraction")
    return visible, holdout


def split(problem: Problem, mask: Any, thinned: bool = False) -> tuple[Problem, Holdout]:
    """Take out the masked entries, and with each (A, B) its (B, A). To thin, the mask is the counts to take."""
    if problem.kind == "counts":
        taken = mask if thinned else problem.values * sparse.csr_array(mask, dtype=bool)
        taken.eliminate_zeros()
        entries = taken.tocoo()
        holdout = Holdout(entries.row, entries.col, entries.data.astype(np.float64), thinned)
        return replace(problem, values=problem.values - taken), holdout

    kept = _least_of_reciprocals(problem, ~np.asarray(mask, bool))
    hidden = problem.observed & ~kept
    rows, columns = np.nonzero(each_pair_once(problem, hidden))
    return problem.without(hidden), Holdout(rows, columns, problem.values[rows, columns])


def each_pair_once(matrix: Matrix, mask: np.ndarray) -> np.ndarray:
    """On a symmetric map, the mask's upper triangle."""
    return np.triu(mask) if matrix.symmetric else mask


def _least_of_reciprocals(matrix: Matrix, ranks: np.ndarray) -> np.ndarray:
    """Give (A, B) and (B, A) the lesser of their two values, wherever both exist."""
    if matrix.symmetric:
        return np.minimum(ranks, ranks.T)
    genes = _genes_on_both_axes(matrix)
    if genes.empty:
        return ranks
    gene_of_row = genes.get_indexer(matrix.rows)
    gene_of_column = genes.get_indexer(matrix.columns)
    block = np.ix_(gene_of_row >= 0, gene_of_column >= 0)
    gene_pairs = np.ix_(gene_of_row[gene_of_row >= 0], gene_of_column[gene_of_column >= 0])
    # Labels may repeat, so several entries can stand for one pair of genes.
    least = np.full((len(genes), len(genes)), ranks.max())
    np.minimum.at(least, gene_pairs, ranks[block])
    ranks = ranks.copy()
    ranks[block] = np.minimum(least, least.T)[gene_pairs]
    return ranks


def _shared_by_reciprocals(matrix: Matrix, draws: np.ndarray) -> np.ndarray:
    """Give (A, B) and (B, A) one random draw. The lesser of their two would hide them twice as often."""
    positions = np.arange(draws.size).reshape(matrix.shape)
    return draws.flat[_least_of_reciprocals(matrix, positions)]


def _genes_on_both_axes(matrix: Matrix) -> pd.Index:
    if matrix.kind == "counts":
        return pd.Index([])
    is_square_screen = matrix.kind == "interactions" and matrix.rows.equals(matrix.columns)
    is_unlabelled = isinstance(matrix.rows, pd.RangeIndex) or isinstance(matrix.columns, pd.RangeIndex)
    if is_unlabelled and not is_square_screen:  # row 3 and column 3 are then unrelated
        return pd.Index([])
    return matrix.rows.intersection(matrix.columns)


@dataclass(frozen=True)
class _Ranked(ABC):
    """Hides the entries of the lowest ranks, which each subclass gives in its own way.

    Args:
        fraction: The share of the observed entries that is hidden.
    """

    fraction: Share = 0.05

    @abstractmethod
    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        """Entries of lower rank are hidden first, those of equal rank together, and those of infinite rank never.

        Counts have a rank for each stored entry.
        """

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> Any:
        return _lowest_ranked(matrix, self.ranks(matrix, rng), self.fraction)


def _lowest_ranked(matrix: Matrix, ranks: np.ndarray, fraction: float) -> Any:
    """The mask of the lowest ranks, which holds this fraction of the observed entries."""
    ranks = _least_of_reciprocals(matrix, ranks)
    if matrix.kind == "counts":
        return _at_stored_entries(matrix, _below_cut(ranks, fraction, of_observed=ranks))
    return _below_cut(ranks, fraction, of_observed=ranks[each_pair_once(matrix, matrix.observed)])


def _below_cut(ranks: np.ndarray, fraction: float, of_observed: np.ndarray) -> np.ndarray:
    """The entries tied at the cut are all hidden or all kept, whichever comes nearer to the fraction."""
    wanted = fraction * len(of_observed)
    cut = np.partition(of_observed, int(wanted))[int(wanted)]
    without_ties = np.sum(of_observed < cut)
    with_ties = np.sum(of_observed <= cut)
    ties_come_nearer = with_ties - wanted < wanted - without_ties
    would_hide_nothing = without_ties == 0 and wanted >= 1
    if np.isfinite(cut) and (ties_come_nearer or would_hide_nothing):
        return ranks <= cut
    return ranks < cut


def _at_stored_entries(matrix: Matrix, entries: np.ndarray) -> sparse.csr_array:
    """A sparse array with these values where the counts store theirs."""
    return sparse.csr_array((entries, matrix.values.indices.copy(), matrix.values.indptr.copy()), matrix.shape)


def _line_ranks(matrix: Matrix, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's place in a random order of the rows, and in one of the columns. A symmetric map has one order."""
    rows = rng.permutation(matrix.shape[0])
    columns = rng.permutation(matrix.shape[1])
    if matrix.kind == "counts":
        return np.repeat(rows, np.diff(matrix.values.indptr)), columns[matrix.values.indices]
    if matrix.symmetric:
        columns = rows
    return rows[:, None], columns[None, :]


def _block_ranks(matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Ranks that grow a block by the same share of each axis."""
    return np.maximum(rows / matrix.shape[0], columns / matrix.shape[1])


@dataclass(frozen=True)
class Random(_Ranked):
    """Entries, or pairs, chosen uniformly."""

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if matrix.kind == "counts":
            return rng.random(matrix.values.nnz)
        return _shared_by_reciprocals(matrix, rng.random(matrix.shape))


@dataclass(frozen=True)
class Submatrix(_Ranked):
    """All pairs within one subset of genes; or one subset of rows × one subset of columns."""

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        return _block_ranks(matrix, *_line_ranks(matrix, rng))


@dataclass(frozen=True)
class Cross(_Ranked):
    """All pairs between two disjoint subsets of genes; or rows R1 × columns C2, and R2 × C1."""

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if self.fraction > LARGEST_CROSS:
            raise NotApplicable(f"the cross pattern hides at most {LARGEST_CROSS} of a matrix, not {self.fraction}")
        rows, columns = _line_ranks(matrix, rng)
        in_different_subsets = rows % 2 != columns % 2
        return np.where(in_different_subsets, _block_ranks(matrix, rows, columns), np.inf)


@dataclass(frozen=True)
class Prediction(_Ranked):
    """Every entry of some genes.

    Args:
        axis: A screen's query genes (rows) or its library (columns). ``None`` is the queries, since a library is
            fixed and new genes are screened against it. Other matrices have their genes in columns.
    """

    axis: Axis | None = None

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if self.axis == "rows" and matrix.kind != "interactions":
            raise NotApplicable(f"missingness.axis=rows needs genes on both axes, and this is {matrix.kind}")
        by_row, by_column = np.broadcast_arrays(*_line_ranks(matrix, rng))
        hides_queries = self.axis != "columns" and matrix.kind == "interactions"
        return by_row if hides_queries else by_column


@dataclass(frozen=True)
class Replicates(_Ranked):
    """Neighbouring lines of the short side go missing together, in sets of `size`, as replicate samples do.

    Args:
        size: How many lines are in a set.
    """

    fraction: Share = 0.15
    size: Count = 3

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        turn = _turn_to_tall(matrix, "replicates")
        long_side, short_side = turn(matrix.values).shape
        set_of_line = np.arange(short_side) // self.size
        return turn(rng.random((long_side, set_of_line[-1] + 1))[:, set_of_line])


@dataclass(frozen=True)
class Batches(_Ranked):
    """The long side is two batches. Each lacks lines of the short side that the other has, and they share the rest."""

    fraction: Share = 0.4

    def ranks(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if self.fraction >= LARGEST_CROSS:
            raise NotApplicable(f"batches that share any line lack less than {LARGEST_CROSS}, not {self.fraction}")
        turn = _turn_to_tall(matrix, "batches")
        long_side, short_side = turn(matrix.values).shape
        batch = rng.permutation(long_side)[:, None] % 2
        order = rng.permutation(short_side)
        return turn(np.where(order % 2 == batch, order, np.inf))


def _turn_to_tall(matrix: Matrix, pattern: str) -> Turn:
    if matrix.symmetric or matrix.kind == "counts":
        raise NotApplicable(f"the {pattern} pattern is for a table of real values, and not for a map or counts")
    return Turn.to_tall(matrix.shape)


@dataclass(frozen=True)
class Censored:
    """Entries are hidden because of their values, as below a detection limit.

    Args:
        side: Whether the "low" values go missing, or the "high" ones.
        softness: The chance of being hidden is a logistic curve, whose scale is this times the values' standard
            deviation. 0 is a hard limit.
        random_share: This share of the hidden entries is chosen at random instead.
        fraction: The share of the observed entries that is hidden.
    """

    fraction: Share = 0.2
    side: Literal["low", "high"] = "low"
    softness: NonNegative = 0.1
    random_share: ShareOrZero = 0.0

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if matrix.kind == "counts":
            raise NotApplicable("the censored pattern is for real values, and these are counts")
        values = matrix.values if self.side == "low" else -matrix.values
        noise = _shared_by_reciprocals(matrix, rng.logistic(size=matrix.shape))
        ranks = np.where(matrix.observed, values + self.softness * np.nanstd(values) * noise, np.inf)
        at_random = _shared_by_reciprocals(matrix, rng.random(matrix.shape)) < self.fraction * self.random_share
        # The limit is set among the other entries, so that the two sorts make up the fraction together.
        return _lowest_ranked(matrix, np.where(at_random, -np.inf, ranks), self.fraction) | at_random


@dataclass(frozen=True)
class Thinning:
    """Each count is split binomially: every molecule is hidden with the chance `fraction`.

    Args:
        fraction: The expected share of the molecules that is hidden.
    """

    fraction: Share = 0.1

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> sparse.csr_array:
        if matrix.kind != "counts":
            raise NotApplicable(f"thinning needs whole counts, and this is {matrix.kind}")
        if not are_molecules(matrix.values):
            raise NotApplicable("thinning needs whole counts, and this is normalised counts")
        parts = in_parts(matrix.values.data)
        taken = [rng.binomial(part.astype(np.int64), self.fraction).astype(np.float32) for part in parts]
        return _at_stored_entries(matrix, np.concatenate(taken))


@dataclass(frozen=True)
class Nothing:
    """Hide nothing: the run fills the matrix's own holes."""

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> None:
        return None
