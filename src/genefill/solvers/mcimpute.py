"""McImpute: low-rank completion of single-cell counts, with every zero taken as missing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill import validation
from genefill.data.counts import expressed
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.layout import Turn
from genefill.numerics.iteration import Iterated, numerics
from genefill.numerics.majorisation import factorize, shrink_while_cooling
from genefill.numerics.zero_blocks import Block, unmeasured_blocks
from genefill.solvers.base import REAL_VALUED, require_dense
from genefill.solvers.wrappers.log_counts import LogCounts
from genefill.solvers.wrappers.residuals import fit_on_residuals
from genefill.support.errors import Refusal
from genefill.support.options import Count, NonNegative
from genefill.support.randomness import generator

RANKS = (1, 2, 4, 8, 16, 32, 64)
"""The ranks that the factorisation tries in turn. They double, since each one costs a whole fit."""
DENSE_COPIES = 6
"""The arrays of the data's size that a step holds at once."""
GRAM_COPIES = 6
"""The square arrays along the short side that an eigendecomposition and its use hold at once."""
ALL_THREADS_ABOVE = 1000
"""With a longer short side, an eigendecomposition takes long enough to gain from every thread."""


@dataclass(frozen=True)
class McImpute:
    """Low-rank completion of log counts, in which every zero is a hole.

    Genes are filtered, cells are scaled to the median library size, and Y = log2(1 + counts). With P keeping Y's
    non-zero entries and a = 1.1, each step from X = 0 is::

        B = X + P(Y − X)/a
        X = max(S(B), 0)     nuclear: S lowers B's singular values by λ/2a, and λ cools from 0.7·max(Y)
        X = max(U·V, 0)      factorization: U·V is fitted to B by alternating least squares

    The estimate is X, brought back to each cell's counts. On real values, Y is what the `mean` control leaves, only
    NaN is a hole, and X is not clipped.

    Args:
        variant: Which of the two ways to make X of B.
        rank: The rank of U·V, for the factorization variant. ``None`` chooses it on held-out entries.
        min_reads: On counts, a gene is filled only if it has this many reads in `min_cells` cells.
        min_cells: The number of such cells that a gene needs. The other genes pass through unchanged.
        drift: The nuclear variant takes several steps as one, while their thresholds add up to at most this share of
            Y's root-mean-square singular value. 0 takes each step on its own.

    Example:
        >>> import genefill
        >>> counts = [[9, 18, 4], [8, 0, 5], [10, 21, 4], [7, 15, 3]]
        >>> bool(genefill.complete(counts, kind="counts", solver="mcimpute")[1, 1] > 5)
        True

    Reference: Mongia, Sengupta and Majumdar, Front Genet 10, 2019. Its cooling schedule stops far from the
    optimum. That is what keeps silent genes near zero, so the schedule is kept.

    Unlike the paper, singular vectors come from a float32 Gram matrix, and steps are merged as `drift` allows.
    And a block of zeros whose cells are otherwise like the rest is taken to be unmeasured: X starts there from the
    genes' means, and the cells' library sizes allow for it. From 0, the schedule would end with it still near 0.
    """

    variant: Literal["nuclear", "factorization"] = "nuclear"
    rank: Count | None = None
    min_reads: NonNegative = 3
    min_cells: Annotated[int, Field(ge=0)] = 3
    drift: NonNegative = 0.3

    kinds = ("counts", *REAL_VALUED)
    outputs = ("estimate",)
    prefers_counts = True

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return self._fit_counts(problem)
        return fit_on_residuals(self._fit_residuals, problem)

    def _fit_counts(self, problem: Problem) -> Fit:
        kept = self._genes_to_impute(problem)
        log_counts = LogCounts.of(problem.values, kept)
        blocks = unmeasured_blocks(problem.values[:, kept].toarray(), generator(problem.seed, "blocks"))
        start: Any = 0.0
        if blocks:
            unmeasured = np.any([np.outer(block.cells, block.genes) for block in blocks], axis=0)
            log_counts = _with_full_library_sizes(log_counts, unmeasured)
            start = np.where(unmeasured, _gene_means(log_counts.logs()), 0)
        fit = self._complete(log_counts.logs(), start, floor=0.0, problem=problem)
        genes = pd.DataFrame({"gene": problem.columns, "imputed": kept})
        return log_counts.restore(replace(fit, tables={"genes": genes}, notes=tuple(map(_note_on, blocks))))

    def _fit_residuals(self, problem: Problem) -> Fit:
        return self._complete(problem.values, start=0.0, floor=-np.inf, problem=problem)

    def _genes_to_impute(self, problem: Problem) -> np.ndarray:
        """Which genes pass the filter. Refuses if none does, or if they wouldn't fit in memory."""
        kept = expressed(problem.values, self.min_reads, self.min_cells)
        if not kept.any():
            raise Refusal(
                f"no gene has {self.min_reads:g} reads in {self.min_cells} cells; lower min_reads or min_cells"
            )
        shape = (problem.shape[0], int(kept.sum()))
        require_dense(shape, DENSE_COPIES + GRAM_COPIES * min(shape) / max(problem.shape))
        return kept

    def _complete(self, values: np.ndarray, start: Any, floor: float, problem: Problem) -> Fit:
        """X for the Y of `values`. It starts from `start` in the holes, and is clipped from below at `floor`."""
        turn = Turn.to_wide(values.shape)
        data = np.ascontiguousarray(turn(values), np.float32)
        start = turn(np.asarray(start, np.float32))

        def factorized(wide: np.ndarray, rank: int) -> Iterated[Any]:
            return factorize(wide, start, floor, rank, generator(problem.seed, "mcimpute"))

        chosen = {}
        with numerics(all_threads=len(data) > ALL_THREADS_ABOVE):
            if self.variant == "nuclear":
                result = shrink_while_cooling(data, start, floor, self.drift)
            elif self.rank is not None:
                result = factorized(data, self.rank)
            else:
                chosen["rank"] = _best_rank(factorized, data, problem)
                result = factorized(data, chosen["rank"])
        estimate = turn(np.asarray(result.state))
        return Fit(estimate=estimate, history=result.history, converged=result.converged, chosen=chosen)


def _with_full_library_sizes(log_counts: LogCounts, unmeasured: np.ndarray) -> LogCounts:
    """A cell lacks the share of its library that its unmeasured genes have in the other cells."""
    gene_totals = log_counts.counts[:, log_counts.kept].sum(axis=0)
    gene_means = gene_totals / np.sum(~unmeasured, axis=0)
    measured_shares = ~unmeasured @ gene_means / gene_means.sum()
    factors = log_counts.factors / measured_shares[:, None]
    return replace(log_counts, factors=(factors / np.median(factors)).astype(np.float32))


def _gene_means(logs: np.ndarray) -> np.ndarray:
    """Over the cells in which each gene was detected."""
    return np.nansum(logs, axis=0) / np.maximum(np.sum(~np.isnan(logs), axis=0), 1)


def _note_on(block: Block) -> str:
    return (
        f"{block.genes.sum():,} genes are zero in all of {block.cells.sum():,} cells that are otherwise like the rest, "
        "so they were taken to be unmeasured there, and not silent"
    )


def _best_rank(factorized: Callable[[np.ndarray, int], Iterated[Any]], data: np.ndarray, problem: Problem) -> int:
    """The last rank that lowers the error on held-out entries of the wide Y."""
    is_counts = problem.kind == "counts"
    wide = Problem(
        values=sparse.csr_array(np.nan_to_num(data)) if is_counts else data.astype(np.float64),
        rows=pd.RangeIndex(data.shape[0]),
        columns=pd.RangeIndex(data.shape[1]),
        kind=problem.kind,
        symmetric=problem.symmetric,
        seed=problem.seed,
    )
    training, holdout = validation.hold_out(wide, whole_genes=False)
    if not len(holdout):
        return 1
    values = training.values.toarray() if is_counts else training.values
    visible = np.where(training.observed, values, np.nan).astype(np.float32)
    ranks = [rank for rank in RANKS if rank <= len(data)]
    candidates = (({"rank": rank}, np.asarray(factorized(visible, rank).state)) for rank in ranks)
    return validation.choose(candidates, holdout, patience=1).settings["rank"]
