"""Let a solver of real values fill counts, as normalised logarithms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from genefill.data.blocks import Lazy
from genefill.data.counts import expressed, normalised, size_factors
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import require_dense
from genefill.support.errors import Refusal

DENSE_COPIES = 24
"""The float32 copies of the logarithms that a solver of real values needs room for. It works partly in float64."""


@dataclass(frozen=True, eq=False)
class LogCounts:
    """Some genes' counts as log2(1 + count / size factor), and the way back.

    Attributes:
        counts: Of all genes.
        kept: Which genes are modelled. The others pass through unchanged.
        factors: Each cell's size factor, as a column.
    """

    counts: sparse.csr_array
    kept: np.ndarray
    factors: np.ndarray

    @classmethod
    def of(cls, counts: sparse.csr_array, kept: np.ndarray) -> Self:
        """With each cell scaled to the median library size, over the kept genes."""
        return cls(counts, kept, size_factors(counts[:, kept]))

    def logs(self) -> np.ndarray:
        """Cells × kept genes, in float32, with NaN for each zero."""
        logs = normalised(self.counts[:, self.kept], self.factors)
        logs.data = np.log2(1 + logs.data)
        dense = logs.toarray()
        dense[dense == 0] = np.nan
        return dense

    def restore(self, fit: Fit) -> Fit:
        """A fit of the logarithms as one of the counts."""
        estimated_logs = np.asarray(fit.estimate)

        def estimate_of(cells: np.ndarray) -> np.ndarray:
            block = self.counts[cells].toarray()
            block[:, self.kept] = (np.exp2(estimated_logs[cells].clip(0)) - 1) * self.factors[cells]
            return block

        notes = list(fit.notes)
        dropped = int(np.sum(~self.kept))
        if dropped:
            notes.append(f"{dropped:,} of {len(self.kept):,} genes are below the filter, and are unchanged")
        return replace(
            fit,
            estimate=Lazy(self.counts.shape, estimate_of),
            imputed_genes=self.kept,
            diagnostics={**fit.diagnostics, "genes_imputed": int(self.kept.sum())},
            notes=tuple(notes),
        )


def fit_on_log_counts(fit_expression: Callable[[Problem], Fit], problem: Problem) -> Fit:
    """Prepare counts as McImpute does, fit them as expression in which each zero is a hole, and go back to counts."""
    kept = expressed(problem.values)
    if not kept.any():
        raise Refusal("no gene has 3 reads in 3 cells, so there is nothing for this solver to model; use auto")
    require_dense((problem.shape[0], int(kept.sum())), DENSE_COPIES)
    log_counts = LogCounts.of(problem.values, kept)
    logs = log_counts.logs().astype(np.float64)
    expression = replace(problem, kind="expression", values=logs, columns=problem.columns[kept], regulators=None)
    return log_counts.restore(fit_expression(expression))
