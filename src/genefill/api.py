"""The Python interface. `fit` and `complete` write no file, log no run, and load neither Hydra nor MLflow."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import Lazy, row_blocks
from genefill.data.dataset import Axis, Dataset, Kind, kind_of
from genefill.data.fit import Fit, filled
from genefill.filling.assessment import unknowable_lines
from genefill.io.completed import Completed, Form
from genefill.io.file import among, with_genes
from genefill.io.links import read_priors
from genefill.solvers.base import Solver, check_fills, check_uses_priors, solve
from genefill.solvers.registry import named_solver
from genefill.support.errors import Refusal
from genefill.support.options import LogBase, Seed, checked
from genefill.support.resources import require_memory

if TYPE_CHECKING:
    from genefill.runs.pipeline import Result


def fit(matrix: Any, *, solver: str | Solver | None = None, **options: Any) -> Fit:
    """Fit a model to an array, a DataFrame, a sparse matrix or an AnnData. NaN marks holes; in counts, zero.

    Args:
        solver: A packaged solver's name, or a solver of your own. The default is Soft-Impute; for counts, auto.
        options: The named solver's options, and any of the following.
        kind: By default `counts` if sparse or an AnnData, `interactions` if symmetric, and else `expression`.
        genes_in: Where the genes are: "columns" (the default) or "rows".
        layer: Which of an AnnData's matrices.
        networks: By name, each a path or a DataFrame of two label columns and an optional weight.
        binding: Pairs of transcription factor and target, likewise.
        aliases: Other names of genes: a path, or a DataFrame with a gene and its other names in each row.
        add_genes: Genes that the matrix lacks, to be predicted from the networks.
        regulators: The genes that may regulate others.
        series: For time series, a label for each sample that says which one it is in.
        log_base: If the values are log ratios.
        seed: Of all that is random. The default is 0.

    Returns:
        The `Fit`. Its estimate is laid out like `matrix`, and has its labels if it is a DataFrame.
    """
    dataset, found = _solved(matrix, solver, **options)
    entrywise = {name: getattr(found, name) for name in ("estimate", "lower", "upper")}
    return replace(
        found, **{name: _like(matrix, dataset, part) for name, part in entrywise.items() if part is not None}
    )


def complete(matrix: Any, *, solver: str | Solver = "auto", form: Form = "counts", **options: Any) -> Any:
    """A copy of `matrix`, of its type, with its holes filled and every observed value as it was.

    An AnnData of counts keeps its X, and gets the whole estimate in the layer "genefill".

    Args:
        form: Of that layer: "counts", "normalised" to the median library size, or "log": log2(1 + that).
        options: `fit`'s.
    """
    form = checked("form", form, Form)
    if form != "counts" and not hasattr(matrix, "obs"):
        raise Refusal("`form` is for the layer of an AnnData")
    dataset, found = _solved(matrix, solver, must_fill=True, **options)
    if hasattr(matrix, "obs"):
        data, layers = Completed(dataset, found, form=form).annotated()
        with warnings.catch_warnings(action="ignore"):  # of repeated names
            data = data.copy()
        data.layers.update({name: np.asarray(layer, np.float32) for name, layer in layers.items()})
        return data
    if sparse.issparse(matrix):
        return _filled_sparse(matrix, dataset, found)
    whole = dataset.as_given(filled(dataset.problem(), found))
    if whole.shape != np.shape(matrix):  # genes were added
        return whole
    if isinstance(matrix, pd.DataFrame):
        holes = matrix.isna().to_numpy() | ((matrix == 0).to_numpy(bool, na_value=True) & (dataset.kind == "counts"))
        floats = matrix.astype(float) if dataset.kind == "counts" else matrix
        return _masked(floats, holes, whole.to_numpy())
    given = np.ma.asarray(matrix)
    holes = np.ma.getmaskarray(given) | pd.isna(given.data) | ((given.data == 0) & (dataset.kind == "counts"))
    dtype = given.dtype if given.dtype.kind == "f" else np.float64
    array = np.where(holes, whole, given.data).astype(dtype) if holes.any() else given.data.copy()
    return np.ma.array(array) if np.ma.isMaskedArray(matrix) else array


def run(overrides: Sequence[str] = (), *, config_dir: str | Path | None = None) -> "Result":
    """Do what `genefill run` does with these overrides, for one run, and return its `Result`."""
    from genefill.runs.hydra.composer import Composer
    from genefill.runs.pipeline import execute

    return execute(Composer(config_dir).single(overrides))


def _solved(
    matrix: Any,
    solver: str | Solver | None,
    *,
    must_fill: bool = False,
    kind: Kind | None = None,
    genes_in: Axis = "columns",
    layer: str | None = None,
    networks: Any = None,
    binding: Any = None,
    aliases: Any = None,
    add_genes: Any = None,
    regulators: Any = None,
    series: Any = None,
    log_base: float | None = None,
    seed: int = 0,
    **options: Any,
) -> tuple[Dataset, Fit]:
    solver = solver or ("auto" if kind_of(matrix, kind) == "counts" else "soft_impute")
    if isinstance(solver, str):
        solver = named_solver(solver, **options)
    elif options:
        raise Refusal(f"options ({', '.join(options)}) go with a solver's name; give them to your solver")
    if getattr(solver, "kinds", ()) == ("counts",):
        kind = kind or "counts"
    if must_fill:
        check_fills(solver)
    more = {
        "priors": read_priors(networks, binding, aliases),
        "log_base": checked("log_base", log_base, LogBase | None),
    }
    dataset = with_genes(
        Dataset.of(matrix, kind=kind, genes_in=genes_in, layer=layer, source=matrix, **more), add_genes
    )
    if must_fill and dataset.kind != "counts":
        _warn_of_holes(dataset)
    if series is not None and len(series) != dataset.shape[0]:
        raise Refusal(f"series has {len(series)} labels for {dataset.shape[0]} samples")
    if series is not None or regulators is not None:
        series = None if series is None else pd.factorize(np.asarray(series))[0]
        dataset = replace(dataset, series=series, regulators=among(dataset, regulators))
    check_uses_priors(solver, dataset)
    found = solve(solver, dataset.problem(checked("seed", seed, Seed)))
    if not found.converged:
        warnings.warn(f"{type(solver).__name__} did not converge; allow it more steps", stacklevel=3)
    for note in dataset.notes:
        warnings.warn(note, stacklevel=3)
    return dataset, found


def _warn_of_holes(dataset: Dataset) -> None:
    if lost := sum(lines.sum() for lines in unknowable_lines(dataset.problem())[dataset.symmetric :]):
        warnings.warn(f"{lost} rows or columns have no data and no prior, so they get mere averages", stacklevel=4)
    if dataset.observed.all() and not dataset.values.all():
        warnings.warn("nothing is NaN; if the zeros are dropouts, give kind='counts'", stacklevel=4)


def _like(matrix: Any, dataset: Dataset, values: Any) -> Any:
    """Counts that came sparse stay unevaluated: they give blocks of rows, entries, or `numpy.asarray`."""
    if isinstance(values, Lazy) and not dataset.transposed and (sparse.issparse(matrix) or hasattr(matrix, "obs")):
        return values
    frame = dataset.as_given(values)
    return frame if isinstance(matrix, pd.DataFrame) else np.require(frame.to_numpy(), requirements="W")


def _masked(frame: pd.DataFrame, holes: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """Columns of floats keep their precision, and columns with no hole their type."""
    if len(set(frame.dtypes)) == 1 and isinstance(dtype := frame.dtypes.iloc[0], np.dtype) and dtype.kind == "f":
        return pd.DataFrame(np.where(holes, values, frame.to_numpy()).astype(dtype), frame.index, frame.columns)
    whole = frame.copy()
    for place in np.flatnonzero(holes.any(axis=0)):
        given = frame.iloc[:, place]
        column = pd.Series(np.where(holes[:, place], values[:, place], given.to_numpy(float, na_value=np.nan)))
        whole.isetitem(place, column.astype(given.dtype if given.dtype.kind == "f" else float).array)
    return whole


def _filled_sparse(matrix: Any, dataset: Dataset, found: Fit) -> Any:
    require_memory(
        24 * np.prod(matrix.shape, dtype=float), "a filled matrix", "use `fit`, whose estimate gives blocks of rows"
    )
    given, blocks = sparse.csr_array(matrix.T if dataset.transposed else matrix), []
    for cells in row_blocks(dataset.shape):
        own = given[cells].toarray()
        holes = np.isnan(own) | ((own == 0) & (dataset.kind == "counts"))
        dtype = own.dtype if own.dtype.kind == "f" else np.float64
        blocks.append(sparse.csr_array(np.where(holes, found.estimate[cells], own).astype(dtype)))
    whole = sparse.vstack(blocks)
    return type(matrix)(whole.T if dataset.transposed else whole)
