"""A filled matrix, laid out as the input that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from genefill.data.blocks import Lazy
from genefill.data.fit import Fit, holes_in, keep_observed
from genefill.io.inputs import Input
from genefill.io.table import Table

Form = Literal["counts", "normalised", "log"]


def draw_names(count: int) -> list[str]:
    """They are padded, so that files sort in order: draw01 to draw20."""
    return [f"draw{number:0{len(str(count))}}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class Completed:
    """What is to be handed back.

    Attributes:
        values: The filled matrix, shaped like the dataset's, with NaN in the holes that stay missing.
        intervals: Whether to include the fit's interval, if it has one.
        form: For an AnnData's new layer: counts, counts at the median library size, or log(1 + those).
        genes: Which of the counts' genes to keep, if not all.
        draws: Further filled matrices, for multiple imputation.
    """

    source: Input
    values: Any
    fit: Fit
    intervals: bool = False
    form: Form = "counts"
    genes: np.ndarray | None = None
    draws: Sequence[np.ndarray] = ()

    @property
    def bounds(self) -> dict[str, Any]:
        """The ends of the interval by name, if they are to be handed back."""
        if self.intervals and self.fit.lower is not None:
            return {"lower": self.fit.lower, "upper": self.fit.upper}
        return {}

    @cached_property
    def own_table(self) -> Table | None:
        """The user's table, unless there was none, or genes have been added to it or a column of times taken out."""
        table = self.source.table
        dataset = self.source.dataset
        input_shape = dataset.shape[::-1] if dataset.transposed else dataset.shape
        if table is not None and table.modelled_shape == input_shape:
            return table
        return None

    @cached_property
    def table(self) -> Table:
        """The labels and annotations that go with `matrices`."""
        dataset = self.source.dataset
        table = self.own_table or Table.of(dataset.in_input_layout(np.broadcast_to(np.nan, dataset.shape)))
        if self.genes is None:
            return table
        return table.keeping(self.genes, rows=dataset.transposed)

    def matrices(self) -> dict[str, np.ndarray]:
        """`filled`, `imputed` (1 where it was), any `lower` and `upper`, and any draws, in the user's layout."""
        filled = self._in_input_layout(self.values)
        imputed = self._in_input_layout(self._holes()) & ~holes_in(filled, self.source.dataset.kind)
        matrices = {"filled": self._with_own_numbers(filled)}
        matrices["imputed"] = self.table.in_all_rows(imputed.astype(np.int8), elsewhere=0)
        for name, bound in self.bounds.items():
            matrices[name] = self.table.in_all_rows(np.where(imputed, self._in_input_layout(bound), np.nan), np.nan)
        for name, draw in zip(draw_names(len(self.draws)), self.draws, strict=True):
            matrices[name] = self._with_own_numbers(self._in_input_layout(draw))
        return matrices

    def _with_own_numbers(self, filled: np.ndarray) -> np.ndarray:
        """The user's numbers may have more digits than the dataset keeps, or differ from their mirror image."""
        if self.own_table is None:
            return filled
        filled = self.table.in_all_rows(filled, elsewhere=np.nan)
        return keep_observed(self.table.frame.to_numpy(float), filled, self.source.dataset.kind)

    def kept_genes(self, matrix: Any) -> Any:
        """The columns of the genes that were asked for, computed a block of cells at a time."""
        if self.genes is None:
            return matrix
        return Lazy((matrix.shape[0], int(self.genes.sum())), lambda cells: matrix[cells][:, self.genes])

    def _holes(self) -> Any:
        dataset = self.source.dataset
        if dataset.kind == "counts":
            return Lazy(dataset.shape, lambda cells: dataset.values[cells].toarray() == 0)
        return ~dataset.observed

    def _in_input_layout(self, matrix: Any) -> np.ndarray:
        dataset = self.source.dataset
        if dataset.kind != "counts":
            return dataset.in_input_layout(matrix).to_numpy()
        dense = np.asarray(self.kept_genes(matrix))
        return dense.T if dataset.transposed else dense
