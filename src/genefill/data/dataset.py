"""A labelled matrix with holes: whole as a `Dataset`, and as a solver may see it as a `Problem`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.checksum import checksum
from genefill.data.connection import Blocks, find_blocks
from genefill.data.counts import as_counts, stored_values
from genefill.data.features import Features
from genefill.data.layers import choose_layer, is_anndata, matrix_in
from genefill.data.priors import Prior
from genefill.data.related import Related
from genefill.data.symmetry import as_symmetric_map
from genefill.support.errors import Refusal
from genefill.support.options import checked
from genefill.support.resources import require_memory

Kind = Literal["interactions", "expression", "counts"]
Axis = Literal["rows", "columns"]

BYTES_TO_MAKE_DENSE = 24
"""For each entry of a sparse matrix: the dense array, its float64 copy, and one more while that is checked."""


class Lines(NamedTuple):
    """A true or false for each row and for each column. "Line" means either."""

    rows: np.ndarray
    columns: np.ndarray

    def entries(self) -> np.ndarray:
        """The entries that lie in any of these lines."""
        return self.rows[:, None] | self.columns


@dataclass(frozen=True, kw_only=True, eq=False)
class Matrix:
    """What a `Dataset` and a `Problem` have in common.

    Attributes:
        values: Read-only float64, NaN where missing. Rows are samples, or query genes; columns are genes.
            Counts are a sparse float32 `csr_array` with a row per cell, in which zero is missing.
        rows, columns: The labels, which may repeat. A `RangeIndex` means that there are none.
        kind: "interactions", "expression" or "counts".
        symmetric: Whether (i, j) and (j, i) are one measurement. If so, `values` is exactly symmetric.
        log_base: The base of the logarithm, if the values are log ratios.
        series: For time series, the one that each row belongs to. Rows are in order of time within each.
        groups: For each row, the number of its condition or batch, or −1 if it has none.
        regulators: Which columns may regulate others, if not all.
        perturbed: Shaped like `values`, true where the sample is known to knock out or activate the gene.
        priors: Gene networks, annotations and related matrices by name, and under "binding" the targets of each factor.
    """

    values: Any
    rows: pd.Index
    columns: pd.Index
    kind: Kind
    symmetric: bool = False
    log_base: float | None = None
    series: np.ndarray | None = None
    groups: np.ndarray | None = None
    regulators: np.ndarray | None = None
    perturbed: np.ndarray | None = None
    priors: Mapping[str, Prior | Related] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind == "counts":
            self.values.data.flags.writeable = False
        else:
            self.values.flags.writeable = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @cached_property
    def observed(self) -> np.ndarray:
        """True where there is a value. It is dense even for counts, whose solvers should read `values`."""
        observed = (self.values > 0).toarray() if self.kind == "counts" else ~np.isnan(self.values)
        observed.flags.writeable = False
        return observed

    @cached_property
    def measured(self) -> Lines:
        """Which rows, and which columns, have any observed value."""
        return Lines(self.observed.sum(axis=1) > 0, self.observed.sum(axis=0) > 0)

    @cached_property
    def blocks(self) -> Blocks:
        """The parts of a real-valued matrix that no observed entry joins. As a rule there is one."""
        return find_blocks(self.observed)

    @property
    def genes(self) -> pd.Index:
        """Each gene's label once, from whichever axes hold genes."""
        if self.kind == "interactions":
            return self.rows.append(self.columns).unique()
        return self.columns.unique()


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem(Matrix):
    """All that a solver may see: no hidden value and no truth.

    Attributes:
        seed: The solver's one source of randomness.
    """

    seed: int = 0

    def without(self, mask: np.ndarray) -> Self:
        """The same problem with holes where the mask is true."""
        return replace(self, values=np.where(mask, np.nan, self.values))


@dataclass(frozen=True, kw_only=True, eq=False)
class Dataset(Matrix):
    """A matrix, its priors, and the truths that only scorers see. Make one with `Dataset.of`.

    Attributes:
        truths: Whatever a result can be checked against, by name.
        transposed: Whether the user's matrix has genes in rows.
        column_order: Where each of the user's columns is, if a symmetric map had them in another order.
    """

    truths: Mapping[str, Any] = field(default_factory=dict)
    transposed: bool = False
    column_order: np.ndarray | None = None

    @classmethod
    def of(
        cls, matrix: Any, *, kind: Kind | None = None, genes_in: Axis = "columns", layer: str | None = None, **more: Any
    ) -> Self:
        """Check an array, DataFrame, sparse matrix or AnnData, and infer its kind unless that is given.

        Args:
            matrix: The values, with NaN in their holes.
            kind: "interactions", "expression" or "counts".
            genes_in: "columns" or "rows".
            layer: Which of an AnnData's matrices to read.
            more: Other attributes, such as `priors` and `truths`.
        """
        kind = kind_of(matrix, checked("kind", kind, Kind | None), layer)
        genes_in = checked("genes_in", genes_in, Axis)
        values, rows, columns = _labelled_values(matrix, kind, layer)

        if kind in (None, "interactions"):
            symmetric = as_symmetric_map(values, rows, columns)
            if symmetric is not None:
                more |= {"symmetric": True, "column_order": symmetric.column_order}
                return cls(values=symmetric.values, rows=rows, columns=rows, kind="interactions", **more)

        # Interactions have genes on both axes, so they stay as they were given.
        transposed = genes_in == "rows" and kind != "interactions"
        if transposed:
            values = values.T
            rows, columns = columns, rows
        values = as_counts(values) if kind == "counts" else np.ascontiguousarray(values)
        return cls(values=values, rows=rows, columns=columns, kind=kind or "expression", transposed=transposed, **more)

    def problem(self, seed: int = 0) -> Problem:
        """The same matrix and priors without the truths, which is what a solver is given."""
        return Problem(**{field.name: getattr(self, field.name) for field in fields(Matrix)}, seed=seed)

    def keeping(self, priors: list[str], truths: list[str]) -> Self:
        """With only these priors and truths, which are read now if they haven't been."""
        kept_priors = {name: self.priors[name] for name in priors}
        kept_truths = {name: self.truths[name] for name in truths}
        kept = replace(self, priors=kept_priors, truths=kept_truths)
        vars(kept)["checksum"] = self.checksum  # the same values, so a sweep hashes them once
        return kept

    def in_input_layout(self, values: Any) -> pd.DataFrame:
        """A matrix shaped like `self.values`, labelled and laid out as the user gave theirs."""
        frame = pd.DataFrame(np.asarray(values), self.rows, self.columns, copy=False)
        if self.column_order is not None:
            return frame.iloc[:, self.column_order]
        return frame.T if self.transposed else frame

    @cached_property
    def checksum(self) -> str:
        """A checksum of the values, labels and kind, so a renamed or re-saved file keeps it."""
        # Stored runs hold checksums, so data with no groups or perturbed genes must keep the one that they had.
        optional = ("groups", "perturbed")
        parts = [getattr(self, field.name) for field in fields(Matrix) if field.name not in ("priors", *optional)]
        parts += [getattr(self, name) for name in optional if getattr(self, name) is not None]
        return checksum(parts)

    def __str__(self) -> str:
        rows, columns = self.shape
        if self.kind == "interactions":
            design = "symmetric" if self.symmetric else "query × library"
            return f"{rows} × {columns} {design} interactions, {1 - self.observed.mean():.1%} missing"
        genes = f"{columns} genes (in {'rows' if self.transposed else 'columns'})"
        if self.kind == "counts":
            return f"counts of {genes} × {rows} cells, {1 - self.values.nnz / (rows * columns):.1%} zeros"
        return f"expression of {genes} × {rows} samples, {1 - self.observed.mean():.1%} missing"


def kind_of(matrix: Any, kind: Kind | None, layer: str | None = None) -> Kind | None:
    """The kind that is given, or else `counts` for a sparse matrix or an AnnData with no NaN."""
    if kind is not None:
        return kind
    if is_anndata(matrix):
        matrix = matrix_in(matrix, layer)
    elif not sparse.issparse(matrix):
        return None
    has_nan = matrix is not None and np.isnan(stored_values(matrix)).any()
    return None if has_nan else "counts"


class _Labelled(NamedTuple):
    values: Any
    rows: pd.Index
    columns: pd.Index


def _labelled_values(matrix: Any, kind: Kind | None, layer: str | None) -> _Labelled:
    """Sparse counts as they are, and anything else as a private float64 array."""
    if is_anndata(matrix):
        features = Features.of(matrix, choose_layer(matrix, layer, counts_wanted=kind == "counts"))
        return _Labelled(_labelled_values(features.expression(), kind, None).values, matrix.obs_names, features.genes)
    if layer is not None:
        raise Refusal(f"only an AnnData has layers, so there is no layer {layer!r}")
    if kind == "counts" and sparse.issparse(matrix):
        return _Labelled(matrix, *map(pd.RangeIndex, matrix.shape))

    values = _as_floats(matrix)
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
    return _Labelled(values, rows, columns)


def _as_floats(matrix: Any) -> np.ndarray:
    """A float64 copy, with NaN wherever a value is masked or missing."""
    if sparse.issparse(matrix):
        needed = BYTES_TO_MAKE_DENSE * matrix.shape[0] * matrix.shape[1]
        require_memory(needed, "as a dense matrix this", "read it as counts")
        matrix = matrix.toarray()
    try:
        if isinstance(matrix, pd.DataFrame):
            matrix = matrix.to_numpy()
            if matrix.dtype == object:
                matrix = np.where(pd.isna(matrix), np.nan, matrix)
        given = np.ma.asarray(matrix)
        if given.dtype.kind not in "biufO":
            raise TypeError(f"its values are {given.dtype}")
        return np.ma.filled(given.astype(np.float64, order="C"), np.nan)
    except (TypeError, ValueError) as error:
        raise Refusal(f"the matrix must be an array or DataFrame of real numbers: {error}") from None
