"""A labelled matrix with holes: whole as a `Dataset`, and as a solver may see it as a `Problem`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Protocol, Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.checksum import checksum
from genefill.data.counts import as_counts, layer_of, stored
from genefill.data.priors import Prior
from genefill.support.errors import Refusal
from genefill.support.options import checked
from genefill.support.resources import require_memory

Kind = Literal["interactions", "expression", "counts"]
Axis = Literal["rows", "columns"]

SYMMETRY_TOLERANCE = 1e-6


@dataclass(frozen=True, kw_only=True, eq=False)
class Matrix:
    """What a `Dataset` and a `Problem` have in common.

    Attributes:
        values: Read-only float64, NaN where missing. Rows are samples, or query genes; columns are genes.
            Counts are a sparse float32 `csr_array` with a row per cell, in which zero is missing.
        rows, columns: The labels, which may repeat. A `RangeIndex` means that there are none.
        symmetric: Whether (i, j) and (j, i) are one measurement. If so, `values` is exactly symmetric.
        log_base: The base of the logarithm, if the values are log ratios.
        series: For time series, the one that each row belongs to. Rows are in order of time within each.
        regulators: Which columns may regulate others, if not all.
        priors: Gene networks and annotations by name, and under "binding" the targets of each factor.
    """

    values: Any
    rows: pd.Index
    columns: pd.Index
    kind: Kind
    symmetric: bool = False
    log_base: float | None = None
    series: np.ndarray | None = None
    regulators: np.ndarray | None = None
    priors: Mapping[str, Prior] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (self.values.data if self.kind == "counts" else self.values).flags.writeable = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def observed(self) -> np.ndarray:
        """Dense even for counts, whose solvers should read the sparse values instead."""
        observed = (self.values > 0).toarray() if self.kind == "counts" else ~np.isnan(self.values)
        observed.flags.writeable = False
        return observed

    @cached_property
    def measured(self) -> tuple[np.ndarray, np.ndarray]:
        """Which rows, and which columns, have any observed value."""
        return self.observed.sum(axis=1) > 0, self.observed.sum(axis=0) > 0

    @property
    def genes(self) -> pd.Index:
        """Each gene's label once, from whichever axes hold genes."""
        return (self.rows.append(self.columns) if self.kind == "interactions" else self.columns).unique()


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem(Matrix):
    """All that a solver may see: no hidden value and no truth. `seed` is its one source of randomness."""

    seed: int = 0

    def without(self, mask: np.ndarray) -> Self:
        return replace(self, values=np.where(mask, np.nan, self.values))


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset(Matrix):
    """A matrix, its priors, and the truths that only scorers see. Make one with `Dataset.of`.

    Attributes:
        truths: Whatever a result can be checked against, by name.
        transposed: Whether the user's matrix has genes in rows.
        column_order: Where each of the user's columns is, if a symmetric map had them in another order.
        guessed: Whether nothing told which axis has the genes.
        source, layer: What it was read from, so that results can be handed back in that form.
        notes: What the user should know of how it was read.
    """

    truths: Mapping[str, Any] = field(default_factory=dict)
    transposed: bool = False
    column_order: np.ndarray | None = None
    guessed: bool = False
    source: Any = None
    layer: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, matrix: Any, *, kind: Kind | None = None, genes_in: Axis = "columns", layer: str | None = None, **more: Any
    ) -> Self:
        """Check an array, DataFrame, sparse matrix or AnnData, and infer its kind unless that is given.

        Args:
            layer: Which of an AnnData's matrices.
            more: Other attributes.
        """
        kind, genes_in = checked("kind", kind, Kind | None), checked("genes_in", genes_in, Axis)
        kind, labels = kind_of(matrix, kind, layer), None
        if hasattr(matrix, "obs_names"):
            labels = matrix.obs_names, matrix.var_names
            more["layer"] = found = layer_of(matrix, layer, kind == "counts")
            more["notes"] = (f"X holds no counts, so the layer {found!r} was read",) * bool(found and not layer)
            matrix = matrix.layers[found] if found else matrix.X
        elif layer is not None:
            raise Refusal(f"only an AnnData has layers, so there is no layer {layer!r}")
        if kind == "counts" and sparse.issparse(matrix):
            values, (rows, columns) = matrix, labels or map(pd.RangeIndex, matrix.shape)
        else:
            values, rows, columns = _numbers(matrix)
            rows, columns = labels or (rows, columns)
        if kind == "counts":
            if genes_in == "rows":
                values, rows, columns, more["transposed"] = values.T, columns, rows, True
            return cls(values=as_counts(values), rows=rows, columns=columns, kind=kind, **more)
        order = _order_as_rows(rows, columns)
        if kind != "expression" and len(rows) > 1 and (order is not None or rows.equals(columns)):
            mirrored = _mirrored(values if order is None else values[:, np.argsort(order)])
            if mirrored is not None:
                more |= {"kind": "interactions", "symmetric": True, "column_order": order}
                return cls(values=mirrored, rows=rows, columns=rows, **more)
        if kind != "interactions" and genes_in == "rows":
            values, rows, columns, more["transposed"] = np.ascontiguousarray(values.T), columns, rows, True
        return cls(values=values, rows=rows, columns=columns, kind=kind or "expression", **more)

    def problem(self, seed: int = 0) -> Problem:
        return Problem(**{field.name: getattr(self, field.name) for field in fields(Matrix)}, seed=seed)

    def keeping(self, priors: list[str], truths: list[str]) -> Self:
        """With only these priors and truths, which are read now if they haven't been."""
        kept = replace(
            self, priors={name: self.priors[name] for name in priors}, truths={n: self.truths[n] for n in truths}
        )
        vars(kept)["checksum"] = self.checksum
        return kept

    def as_given(self, values: Any) -> pd.DataFrame:
        """A matrix shaped like `self.values`, labelled and laid out as the user gave theirs."""
        frame = pd.DataFrame(np.asarray(values), self.rows, self.columns, copy=False)
        if self.column_order is not None:
            return frame.iloc[:, self.column_order]
        return frame.T if self.transposed else frame

    @cached_property
    def checksum(self) -> str:
        """Of the values, labels and kind, so a renamed or re-saved file keeps it."""
        return checksum([getattr(self, field.name) for field in fields(Matrix) if field.name != "priors"])

    def __str__(self) -> str:
        rows, columns = self.shape
        if self.kind == "interactions":
            shape = f"{rows} × {columns} {'symmetric' if self.symmetric else 'query × library'} interactions"
        else:
            where = "rows" if self.transposed else "columns"
            units = "cells" if self.kind == "counts" else "samples"
            shape = f"{self.kind} of {columns} genes (in {where}) × {rows} {units}"
        if self.kind == "counts":
            return f"{shape}, {1 - self.values.nnz / (rows * columns):.1%} zeros"
        return f"{shape}, {1 - self.observed.mean():.1%} missing"


class Source(Protocol):
    """What a `dataset` config builds."""

    def load(self) -> Dataset: ...


def kind_of(matrix: Any, kind: Kind | None, layer: str | None = None) -> Kind | None:
    """`counts` for a sparse matrix or an AnnData with no NaN, unless a kind is given."""
    if getattr(matrix, "isbacked", False):
        raise Refusal("a backed AnnData is still on the disk; give `data.to_memory()`")
    values = (matrix.layers.get(layer, matrix.X) if layer else matrix.X) if hasattr(matrix, "obs_names") else matrix
    if kind is None and (values is not matrix or sparse.issparse(matrix)):
        return "counts" if values is None or not np.isnan(stored(values)).any() else None
    return kind


def _numbers(matrix: Any) -> tuple[np.ndarray, pd.Index, pd.Index]:
    """A private float64 copy of the values, and the labels."""
    try:
        if sparse.issparse(matrix):
            require_memory(24 * matrix.shape[0] * matrix.shape[1], "as a dense matrix this", "read it as counts")
            given = matrix.toarray()
        elif isinstance(matrix, pd.DataFrame):
            given = matrix.to_numpy()
            given = np.where(pd.isna(given), np.nan, given) if given.dtype == object else given
        else:
            given = np.ma.asarray(matrix)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its values are {given.dtype}")
        values = np.ma.filled(given.astype(np.float64, order="C"), np.nan)
    except (TypeError, ValueError) as error:
        raise Refusal(f"the matrix must be an array or DataFrame of real numbers: {error}") from None
    if values.ndim != 2:
        raise Refusal(f"the matrix must have two dimensions, not {values.ndim}")
    rows, columns = matrix.axes if isinstance(matrix, pd.DataFrame) else map(pd.RangeIndex, values.shape)
    missing = np.isnan(values)
    if missing.all():
        raise Refusal("nothing is observed: the matrix has no number in it")
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise Refusal(f"infinite value at row {rows[row]}, column {columns[column]}; make it a number or NaN")
    # R's NA is a signalling NaN, which NumPy's nan-functions don't skip.
    np.copyto(values, np.nan, where=missing)
    return values, rows, columns


def _order_as_rows(rows: pd.Index, columns: pd.Index) -> np.ndarray | None:
    """Each column's position among the rows, if the columns are the rows in another order."""
    if len(rows) != len(columns) or rows.equals(columns) or not (rows.is_unique and columns.is_unique):
        return None
    order = rows.get_indexer(columns)
    return order if order.min() >= 0 else None


def _mirrored(values: np.ndarray) -> np.ndarray | None:
    """The square matrix with each pair in both places, or None if its two halves aren't one map."""
    mirror = np.ascontiguousarray(values.T)
    if np.array_equal(values.view(np.int64), mirror.view(np.int64)):
        return values
    gaps = np.abs(values - mirror)
    np.fill_diagonal(gaps, np.nan)
    if np.isnan(gaps).all():  # no pair is given twice: a map only if it is one triangle
        observed = ~np.isnan(values)
        if np.triu(observed, 1).any() and np.tril(observed, -1).any():
            return None
    elif np.nanmax(gaps) > SYMMETRY_TOLERANCE * (np.nanmax(values) - np.nanmin(values)):
        return None
    return np.fmin(values, mirror)
