"""Patterns of entries to hide.

Each pattern gives every entry a turn, and entries are hidden in turn until `fraction` of the observed ones
are. So a mask depends on where the holes are, the pattern and the seed, and never on a value or a solver.

Reference: Žitnik and Zupan, J Comput Biol, 2015, §6.2.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.counts import are_whole
from genefill.data.dataset import Axis, Matrix, Problem
from genefill.support.errors import NotApplicable, Refusal
from genefill.support.options import Share
from genefill.support.randomness import generator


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

    def part(self, kept: np.ndarray) -> "Holdout":
        return Holdout(self.rows[kept], self.columns[kept], self.truth[kept], self.thinned)

    def predicted(self, estimate: Any) -> np.ndarray:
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
    if not (visible.values.nnz if problem.kind == "counts" else visible.observed.any()):
        raise Refusal("nothing is observed once the entries are hidden: lower missingness.fraction")
    return visible, holdout


def split(problem: Problem, mask: Any, thinned: bool = False) -> tuple[Problem, Holdout]:
    """Take out the masked entries, and with each (A, B) its (B, A). To thin, the mask is counts to take."""
    if problem.kind == "counts":
        taken = mask if thinned else problem.values * sparse.csr_array(mask, dtype=bool)
        taken.eliminate_zeros()
        entries = taken.tocoo()
        holdout = Holdout(entries.row, entries.col, entries.data.astype(np.float64), thinned)
        return replace(problem, values=problem.values - taken), holdout
    mask = ~with_reciprocals(problem, ~np.asarray(mask, bool)) & problem.observed
    rows, columns = np.nonzero(np.triu(mask) if problem.symmetric else mask)
    return problem.without(mask), Holdout(rows, columns, problem.values[rows, columns])


def with_reciprocals(matrix: Matrix, turns: np.ndarray) -> np.ndarray:
    """Give (A, B) and (B, A) the lesser of their two values, wherever both exist."""
    if matrix.symmetric:
        return np.minimum(turns, turns.T)
    unlabelled = isinstance(matrix.rows, pd.RangeIndex) or isinstance(matrix.columns, pd.RangeIndex)
    if matrix.kind == "counts" or (
        unlabelled and not (matrix.kind == "interactions" and matrix.rows.equals(matrix.columns))
    ):
        return turns
    shared = matrix.rows.intersection(matrix.columns)
    if shared.empty:
        return turns
    row_gene, column_gene = shared.get_indexer(matrix.rows), shared.get_indexer(matrix.columns)
    block = np.ix_(row_gene >= 0, column_gene >= 0)
    pairs = np.ix_(row_gene[row_gene >= 0], column_gene[column_gene >= 0])
    least = np.full((len(shared), len(shared)), turns.max())
    np.minimum.at(least, pairs, turns[block])
    turns = turns.copy()
    turns[block] = np.minimum(least, least.T)[pairs]
    return turns


@dataclass(frozen=True)
class _InTurn(ABC):
    fraction: Share = 0.05

    @abstractmethod
    def turns(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        """Entries with lower turns are hidden first, equal turns together, and infinite ones never.

        Counts have a turn for each stored entry.
        """

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> Any:
        queue = turns = with_reciprocals(matrix, self.turns(matrix, rng))
        if matrix.kind != "counts":
            queue = turns[np.triu(matrix.observed) if matrix.symmetric else matrix.observed]
        wanted = self.fraction * len(queue)
        last = np.partition(queue, int(wanted))[int(wanted)]
        before, through = np.sum(queue < last), np.sum(queue <= last)
        nearer = through - wanted < wanted - before or (before == 0 and wanted >= 1)
        hidden = turns <= last if nearer and np.isfinite(last) else turns < last
        return _like_counts(matrix, hidden) if matrix.kind == "counts" else hidden


def _like_counts(matrix: Matrix, entries: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((entries, matrix.values.indices.copy(), matrix.values.indptr.copy()), matrix.shape)


def _gene_turns(matrix: Matrix, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A random order of the rows and of the columns, which is one order on a symmetric map."""
    rows, columns = (rng.permutation(size) for size in matrix.shape)
    if matrix.kind == "counts":
        return np.repeat(rows, np.diff(matrix.values.indptr)), columns[matrix.values.indices]
    return rows[:, None], (rows if matrix.symmetric else columns)[None, :]


def _block_turns(matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Turns that grow a block at the same relative pace on both axes."""
    return np.maximum(rows / matrix.shape[0], columns / matrix.shape[1])


@dataclass(frozen=True)
class Random(_InTurn):
    """Entries, or pairs, chosen uniformly."""

    def turns(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if matrix.kind == "counts":
            return rng.random(matrix.values.nnz)
        # Reciprocal entries follow one of their draws: the lesser of two would hide them twice as often.
        position = np.arange(matrix.values.size).reshape(matrix.shape)
        return rng.random(position.size)[with_reciprocals(matrix, position)]


@dataclass(frozen=True)
class Submatrix(_InTurn):
    """All pairs within one subset of genes; or one subset of rows × one subset of columns."""

    def turns(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        return _block_turns(matrix, *_gene_turns(matrix, rng))


@dataclass(frozen=True)
class Cross(_InTurn):
    """All pairs between two disjoint subsets of genes; or rows R1 × columns C2, and R2 × C1."""

    def turns(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if self.fraction > 0.5:
            raise NotApplicable(f"the cross pattern hides at most 0.5 of a matrix, not {self.fraction}")
        rows, columns = _gene_turns(matrix, rng)
        return np.where(rows % 2 != columns % 2, _block_turns(matrix, rows, columns), np.inf)


@dataclass(frozen=True)
class Prediction(_InTurn):
    """Every entry of some genes. `axis` picks a screen's query genes (rows) or its library (columns)."""

    axis: Axis = "columns"

    def turns(self, matrix: Matrix, rng: np.random.Generator) -> np.ndarray:
        if self.axis == "rows" and matrix.kind != "interactions":
            raise NotApplicable(f"missingness.axis=rows needs genes on both axes, and this is {matrix.kind}")
        rows, columns = _gene_turns(matrix, rng)
        return np.broadcast_arrays(rows, columns)[self.axis == "columns"]


@dataclass(frozen=True)
class Thinning:
    """Each count is split binomially: every molecule is hidden with the chance `fraction`."""

    fraction: Share = 0.1

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> sparse.csr_array:
        if matrix.kind != "counts" or not are_whole(matrix.values.data):
            what = "normalised counts" if matrix.kind == "counts" else matrix.kind
            raise NotApplicable(f"thinning needs whole counts, and this is {what}")
        parts = np.array_split(matrix.values.data, 1 + matrix.values.nnz // 2**22)
        taken = [rng.binomial(part.astype(np.int64), self.fraction).astype(np.float32) for part in parts]
        return _like_counts(matrix, np.concatenate(taken))


@dataclass(frozen=True)
class Nothing:
    """Hide nothing: the run fills the matrix's own holes."""

    def mask(self, matrix: Matrix, rng: np.random.Generator) -> None:
        return None
