"""Read related matrices, line each up with the user's own by its labels, and refuse one that would leak."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.dataset import Dataset
from genefill.data.labels import Aliases, matches
from genefill.data.layers import is_anndata
from genefill.data.related import Related
from genefill.io.inputs import examples
from genefill.io.reading import read
from genefill.io.table import Table
from genefill.support.errors import Refusal
from genefill.support.resources import require_memory

FEWEST_SHARED_LINES = 3
"""With fewer genes or samples in common, nothing can be learnt of how two matrices are related."""

FEWEST_TO_COMPARE = 20
"""Fewer shared values could agree by chance."""

MOST_LINES_COMPARED = 2000
"""A copy shows in this many rows and columns, so that a large matrix takes no longer."""

SAME_RANKS = 0.999
"""Beyond their lines' levels, no two measurements agree this well. A rounded or transformed copy does."""

SAME_VALUES = 0.5
"""Two measurements don't share this much of their values to the last digit, unless there are few values to have."""

FEWEST_IN_COPIED_LINE = 8
"""Even close replicates, coarsely rounded, hardly ever agree in all of a line that has this many different values."""

BYTES_PER_ENTRY = 100
"""It is held as it was read, lined up, standardised and smoothed, with the copies that those take."""


def with_related(dataset: Dataset, sources: Any, aliases: Aliases, missing: tuple[str, ...] = ()) -> Dataset:
    """`sources` is a path or a matrix, a list of them, or a mapping by name. `missing` is as for the input."""
    priors = {}
    for name, source in _by_name(sources).items():
        if dataset.kind == "counts":
            raise Refusal("related matrices are for real values, and these are counts")
        if name in dataset.priors:
            name = f"related {name}"
        priors[name] = _lined_up(_frame_of(source, missing), dataset, aliases, name)
        _refuse_a_copy(priors[name], dataset, name)
    if not priors:
        return dataset
    return replace(dataset, priors={**dataset.priors, **priors})


def _by_name(sources: Any) -> Mapping[str, Any]:
    if sources is None:
        return {}
    if isinstance(sources, Mapping):
        return {str(name): source for name, source in sources.items()}
    named = {}
    for number, source in enumerate(sources if isinstance(sources, list | tuple) else [sources], 1):
        name = Path(source).name.partition(".")[0] if isinstance(source, str | Path) else "related"
        named[name if name and name not in named else f"{name}{number}"] = source
    return named


def _frame_of(source: Any, missing: tuple[str, ...]) -> pd.DataFrame:
    if isinstance(source, str | Path):
        source = read(Path(source).expanduser(), missing=missing)
    if isinstance(source, Table):
        source = source.matrix
    if is_anndata(source) or sparse.issparse(source):
        require_memory(BYTES_PER_ENTRY * np.prod(source.shape), "a related matrix", "keep fewer genes or samples")
    checked = Dataset.of(source, kind="expression")
    return pd.DataFrame(checked.values, checked.rows, checked.columns)


def _lined_up(frame: pd.DataFrame, dataset: Dataset, aliases: Aliases, name: str) -> Related:
    frame = _turned_like(frame, dataset, aliases, name)
    row_weights = _weights(dataset.rows, frame.index, aliases)
    column_weights = _weights(dataset.columns, frame.columns, aliases)
    if dataset.symmetric:
        row_weights, column_weights = _on_one_axis(dataset.rows, frame, aliases)
    else:
        row_weights = _with_unmatched_lines(row_weights)
        column_weights = _with_unmatched_lines(column_weights)
    size = row_weights.shape[0] * column_weights.shape[0]
    require_memory(BYTES_PER_ENTRY * size, f"the related matrix {name}", "keep fewer genes or samples in it")

    given = frame.to_numpy()
    totals = row_weights @ np.nan_to_num(given) @ column_weights.T
    counts = row_weights @ np.isfinite(given).astype(float) @ column_weights.T
    if dataset.symmetric:
        totals, counts = totals + totals.T, counts + counts.T
    values = np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)
    related = Related(values, dataset.rows, dataset.columns, dataset.kind == "interactions", dataset.symmetric)

    if max(related.known_rows.sum(), related.known_columns.sum()) < FEWEST_SHARED_LINES:
        raise Refusal(
            f"the related matrix {name} has next to none of the matrix's labels ({examples(dataset.columns)}): it has "
            f"{examples(frame.columns)} and {examples(frame.index)}; give an aliases file if they name the same genes"
        )
    return replace(related, notes=_notes_on(related))


def _turned_like(frame: pd.DataFrame, dataset: Dataset, aliases: Aliases, name: str) -> pd.DataFrame:
    """It is turned whichever way matches more labels. Without labels it must be laid out just as the input is."""
    if all(isinstance(labels, pd.RangeIndex) for labels in frame.axes):
        frame = frame.T if dataset.transposed else frame
        if frame.shape != dataset.shape:
            raise Refusal(f"the related matrix {name} has no labels, so it must have the same shape as the matrix")
        return frame.set_axis(dataset.rows).set_axis(dataset.columns, axis="columns")

    def matched(rows: pd.Index, columns: pd.Index) -> int:
        return _weights(dataset.rows, rows, aliases).nnz + _weights(dataset.columns, columns, aliases).nnz

    as_given = matched(frame.index, frame.columns)
    turned = matched(frame.columns, frame.index)
    if turned > as_given or (turned == as_given and dataset.transposed):
        return frame.T
    return frame


def _weights(labels: pd.Index, others: pd.Index, aliases: Aliases) -> sparse.csr_array:
    """Labels × others, with 1 where both name the same line. An exact match goes before the gene's other alleles."""
    if labels.equals(others):
        return sparse.eye_array(len(labels), format="csr")
    if isinstance(labels, pd.RangeIndex) or isinstance(others, pd.RangeIndex):
        return sparse.csr_array((len(labels), len(others)))
    rows, columns = matches(labels, others, aliases).nonzero()
    is_exact = labels.astype(str).to_numpy()[rows] == others.astype(str).to_numpy()[columns]
    kept = is_exact | ~np.isin(rows, rows[is_exact])
    return sparse.csr_array((np.ones(kept.sum()), (rows[kept], columns[kept])), (len(labels), len(others)))


def _with_unmatched_lines(weights: sparse.csr_array) -> sparse.csr_array:
    """With a further row for each of the others that no label matches."""
    is_unmatched = weights.sum(axis=0) == 0
    return sparse.vstack([weights, sparse.eye_array(weights.shape[1], format="csr")[is_unmatched]], "csr")


def _on_one_axis(genes: pd.Index, frame: pd.DataFrame, aliases: Aliases) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The weights of its rows and of its columns for a symmetric map, of these genes and then of its own."""
    parts = []
    for labels in frame.axes:
        weights = _weights(genes, labels, aliases)
        parts.append((weights, labels, weights.sum(axis=0) == 0))
    own = pd.Index(np.concatenate([labels[is_own].astype(str) for _, labels, is_own in parts])).unique()
    stacked = []
    for weights, labels, is_own in parts:
        positions = own.get_indexer(labels[is_own].astype(str)), np.flatnonzero(is_own)
        of_own = sparse.csr_array((np.ones(is_own.sum()), positions), (len(own), len(labels)))
        stacked.append(sparse.vstack([weights, of_own], "csr"))
    return stacked[0], stacked[1]


def _notes_on(related: Related) -> tuple[str, ...]:
    notes = []
    if not related.rows_are_genes and related.known_rows.any():
        notes.append(f"{related.known_rows.sum():,} of the {len(related.rows):,} samples are in it too")
    only_there = related.values.shape[1] - len(related.columns)
    if only_there and related.known_columns.any():
        notes.append(f"{only_there:,} labels aren't in the matrix; to predict such genes, list them with --add-genes")
    return tuple(notes)


def _refuse_a_copy(related: Related, dataset: Dataset, name: str) -> None:
    """A copy holds the very values that are hidden to judge a fill, so it would earn a score that no hole gets."""
    lines = np.ix_(
        *(np.flatnonzero(known)[:MOST_LINES_COMPARED] for known in (related.known_rows, related.known_columns))
    )
    own = dataset.values[lines]
    other = related.values[lines]
    in_both = np.isfinite(own) & np.isfinite(other)
    if in_both.sum() < FEWEST_TO_COMPARE:
        return
    own = np.where(in_both, own, np.nan)
    other = np.where(in_both, other, np.nan)
    if (
        _share_values(own[in_both], other[in_both])
        or max(_values_in_copied_rows(own, other), _values_in_copied_rows(own.T, other.T)) >= FEWEST_TO_COMPARE
        or _agreement_of_ranks(own, other) > SAME_RANKS
    ):
        raise Refusal(
            f"the related matrix {name} holds the input's own values, so it would leak those that are held out; "
            "give another measurement"
        )


def _share_values(own: np.ndarray, other: np.ndarray) -> bool:
    """Whether they are equal far more often than chance would make them, as where one has a part of the other."""
    _, counts = np.unique(own, return_counts=True)
    by_chance = np.sum((counts / len(own)) ** 2)
    has_many_values = by_chance < SAME_VALUES / 10
    return bool(has_many_values and np.mean(own == other) > SAME_VALUES)


def _values_in_copied_rows(own: np.ndarray, other: np.ndarray) -> int:
    """A merged table has some of the input's samples or genes among others, so most of its values differ."""
    is_same = ((own == other) | np.isnan(own)).all(axis=1)
    different_values = pd.DataFrame(own[is_same]).nunique(axis="columns")
    return int(different_values[different_values >= FEWEST_IN_COPIED_LINE].sum())


def _agreement_of_ranks(own: np.ndarray, other: np.ndarray) -> float:
    """The correlation of ranks within columns, or within rows if that is greater, less each crossing line's mean rank.

    So a copy whose samples or genes were each rescaled is found too, and levels that any replicate shares don't count.
    """
    agreements = [0.0]
    for first, second in ((own, other), (own.T, other.T)):
        ranks = [pd.DataFrame(values).rank(pct=True) for values in (first, second)]
        residuals = [rank.sub(rank.mean(axis="columns"), axis="index").to_numpy() for rank in ranks]
        lengths = np.sqrt(np.nansum(residuals[0] ** 2) * np.nansum(residuals[1] ** 2))
        if lengths > 0:
            agreements.append(np.nansum(residuals[0] * residuals[1]) / lengths)
    return float(max(agreements))
