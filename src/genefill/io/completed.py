"""A fit put back into the kind of container that its matrix came in."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from genefill.data.blocks import Lazy
from genefill.data.counts import size_factors
from genefill.data.dataset import Dataset
from genefill.data.fit import Fit, filled
from genefill.io.single_cell import annotated
from genefill.io.table import Table

if TYPE_CHECKING:
    from anndata import AnnData

Form = Literal["counts", "normalised", "log"]
LAYER = "genefill"


@dataclass(frozen=True)
class Completed:
    """What is to be handed back.

    Attributes:
        intervals: Whether to include the fit's interval, if it has one.
        form: For an AnnData's new layer: counts, counts at the median library size, or log2(1 + those).
        genes: Which of the counts' genes to keep, if not all.
        unknowable: The entries to leave missing.
    """

    dataset: Dataset
    fit: Fit
    intervals: bool = False
    form: Form = "counts"
    genes: np.ndarray | None = None
    unknowable: np.ndarray | None = None

    @property
    def _bounds(self) -> dict[str, Any]:
        return (
            {"lower": self.fit.lower, "upper": self.fit.upper} if self.intervals and self.fit.lower is not None else {}
        )

    @cached_property
    def table(self) -> Table:
        """The layout of `matrices`."""
        source = self.dataset.source
        if not isinstance(source, Table) or self._given is None:
            source = Table.of(self.dataset.as_given(np.broadcast_to(np.nan, self.dataset.shape)))
        return source if self.genes is None else source.keeping(self.genes, rows=self.dataset.transposed)

    @property
    def _given(self) -> np.ndarray | None:
        """The user's own numbers, which may have more digits than the dataset keeps, or differ by rounding."""
        source, shape = self.dataset.source, self.dataset.shape[:: -1 if self.dataset.transposed else 1]
        return source.frame.to_numpy(float) if isinstance(source, Table) and source.frame.shape == shape else None

    def matrices(self) -> dict[str, np.ndarray]:
        """`filled`, `imputed` (1 where it was), and any `lower` and `upper`, laid out as the user's matrix."""
        dataset, genes = self.dataset, slice(None) if self.genes is None else self.genes

        def as_given(matrix: Any) -> np.ndarray:
            if dataset.kind != "counts":
                return dataset.as_given(matrix).to_numpy()
            dense = np.asarray(self._narrowed(matrix))
            return dense.T if dataset.transposed else dense

        whole = as_given(filled(dataset.problem(), self.fit))
        if dataset.kind == "counts":
            imputed = (as_given(Lazy(dataset.shape, lambda cells: dataset.values[cells].toarray())) == 0) & (whole > 0)
        else:
            imputed = as_given(~dataset.observed)
        if self.unknowable is not None:
            lost = as_given(self.unknowable)
            whole, imputed = np.where(lost, np.nan, whole), imputed & ~lost
        if (given := self._given) is not None:
            given = given[genes] if dataset.transposed else given[:, genes]
            whole = np.where(imputed | np.isnan(given), whole, given)
        bounds = {name: np.where(imputed, as_given(bound), np.nan) for name, bound in self._bounds.items()}
        return {"filled": whole, "imputed": imputed.astype(np.int8), **bounds}

    def _narrowed(self, matrix: Any) -> Any:
        if self.genes is None:
            return matrix
        return Lazy((matrix.shape[0], int(self.genes.sum())), lambda cells: matrix[cells][:, self.genes])

    def annotated(self) -> tuple["AnnData", dict[str, Any]]:
        """A new AnnData, which may share arrays with the user's, and the layers that are yet to be added."""
        dataset, source = self.dataset, self.dataset.source
        if dataset.kind != "counts":
            return self._real_valued(), {}
        if not hasattr(source, "obs") or dataset.transposed:
            given = self._given
            counts = dataset.values if given is None else np.nan_to_num(given.T if dataset.transposed else given)
            source = annotated(counts, dataset.rows, dataset.columns)
            _describe(source.var if dataset.transposed else source.obs, dataset.source)
        data, name = shallow_copy(source), _unused(LAYER, source)
        if "genes" in self.fit.tables and "imputed" in self.fit.tables["genes"]:
            data.var[f"{name}_imputed"] = self.fit.tables["genes"].imputed.to_numpy()
        factors = size_factors(dataset.values)

        def in_form(matrix: Any) -> Any:
            if self.form == "counts":
                return matrix
            scale = (lambda x: np.log2(1 + x)) if self.form == "log" else (lambda x: x)
            return Lazy(dataset.shape, lambda cells: scale(matrix[cells] / factors[cells]))

        layers = {name: self.fit.estimate} | {f"{name}_{side}": bound for side, bound in self._bounds.items()}
        data = data if self.genes is None else data[:, self.genes].copy()
        return data, {key: self._narrowed(in_form(matrix)) for key, matrix in layers.items()}

    def _real_valued(self) -> "AnnData":
        source, matrices = self.dataset.source, self.matrices()
        whole = matrices.pop("filled")
        if hasattr(source, "obs"):
            data, layer = shallow_copy(source), self.dataset.layer
        else:
            data, layer = annotated(whole.shape, *self.table.frame.axes), None
            _describe(data.obs, source)
        if layer:
            data.layers[layer] = whole
        else:
            data.X = None
            data.X = whole
        data.layers.update({_unused(name, data): matrix for name, matrix in matrices.items()})
        return data


def shallow_copy(data: "AnnData") -> "AnnData":
    from anndata import AnnData

    with warnings.catch_warnings(action="ignore"):  # of repeated names
        parts = {part: dict(getattr(data, part)) for part in ("uns", "obsm", "varm", "obsp", "varp")}
        layers = {name: layer for name, layer in data.layers.items() if name is not None}
        raw = data.raw and {"X": data.raw.X, "var": data.raw.var, "varm": dict(data.raw.varm)}
        return AnnData(data.X, data.obs.copy(), data.var.copy(), layers=layers, raw=raw, **parts)


def _unused(name: str, data: "AnnData") -> str:
    return name if name not in data.layers else _unused(f"{name}_new", data)


def _describe(rows: pd.DataFrame, source: Any) -> None:
    """A table's annotation columns go with its rows."""
    for place, cells in getattr(source, "beside", {}).items():
        if list(cells) != list(rows.index):
            rows[str(cells.name or f"column {place + 1}").replace("/", " ")] = cells.to_numpy()
