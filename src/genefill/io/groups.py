"""The condition or batch of each sample: from a file, from a column of an AnnData's obs, or from Python."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genefill.io.formats.tool_header import folded
from genefill.io.inputs import Input, examples
from genefill.io.records import records_of
from genefill.io.sample_names import short_names
from genefill.support.display import listed
from genefill.support.errors import Refusal

GROUP_HEADINGS = {"group", "condition"}


def with_groups(source: Input, groups: Any, may_turn: bool) -> Input:
    """If the matrix `may_turn`, since nothing showed which axis has the samples, the groups show it."""
    if groups is None:
        return source
    dataset = source.dataset
    if dataset.kind == "interactions":
        raise Refusal("groups are of samples or cells, and this matrix has genes on both axes")
    given = _as_given(source, groups)
    of_rows = _in_order(_by_heading(given, source), dataset.rows)
    if of_rows is None and may_turn and dataset.kind == "expression":
        of_rows = _in_order(given, dataset.columns)
        source = turned(source)
    if of_rows is None and isinstance(given, pd.Series):
        raise Refusal(f"the groups are for {examples(given.index)}, and the samples are {examples(dataset.rows)}")
    if of_rows is None:
        raise Refusal(f"there are {len(given):,} groups' labels for {len(dataset.rows):,} samples")

    numbers, names = pd.factorize(of_rows)
    if len(names) < 2:
        raise Refusal("the samples must be in at least two groups")
    if len(names) == np.count_nonzero(numbers >= 0):
        raise Refusal("each sample is in a group of its own; give the condition or batch that samples share")
    notes = source.notes
    if (numbers < 0).any():
        notes += (f"in no group: {listed(source.dataset.rows[numbers < 0])}",)
    alone = names[np.bincount(numbers[numbers >= 0]) == 1]
    if len(alone):
        notes += (f"these groups have only one sample: {listed(alone)}",)
    return replace(source.changed(groups=numbers), notes=notes, orientation_guessed=False)


def _as_given(source: Input, groups: Any) -> pd.Series | np.ndarray:
    """A Series has the group of each sample by its label, and an array by its place."""
    if isinstance(groups, str | Path):
        if source.anndata is not None and str(groups) in source.anndata.obs:
            return np.asarray(source.anndata.obs[str(groups)], object)
        if not Path(groups).expanduser().exists():
            columns = "" if source.anndata is None else f" ({listed(source.anndata.obs.columns)})"
            raise Refusal(f"the groups {str(groups)!r} are neither a file nor a column of obs{columns}")
    if isinstance(groups, str | Path | pd.DataFrame):
        return _from_records(groups, source.dataset.rows.append(source.dataset.columns), _short_names(source))
    if isinstance(groups, Mapping):
        return pd.Series(groups)
    if isinstance(groups, pd.Series) and not isinstance(groups.index, pd.RangeIndex):
        return groups
    by_place = np.asarray(groups, object)
    if by_place.ndim != 1:
        raise Refusal("groups takes one label for each sample, a mapping from sample to group, or a file")
    return by_place


def _short_names(source: Input) -> list[pd.Index]:
    """Only a known format's headings have words that aren't the user's own."""
    if source.table is None or source.table.format is None or source.dataset.kind != "expression":
        return []
    return short_names(source.dataset.rows)


def _by_heading(given: pd.Series | np.ndarray, source: Input) -> pd.Series | np.ndarray:
    """Puts a tool's heading, as "LFQ intensity A1", for a name such as "A1", if more samples then have a group."""
    namings = _short_names(source)
    if isinstance(given, np.ndarray) or not namings:
        return given
    headings = source.dataset.rows.astype(str)
    names = given.index.astype(str)
    folded_names = names.map(folded)
    best = max(namings, key=lambda naming: naming.isin(folded_names).sum())
    if best.isin(folded_names).sum() <= headings.str.casefold().isin(names.str.casefold()).sum():
        return given
    heading_of = dict(zip(best, headings, strict=True))
    return given.set_axis([heading_of.get(folded(name), name) for name in names])


def _from_records(source: Any, labels: pd.Index, namings: list[pd.Index]) -> pd.Series:
    """The samples are in the column that has most of these labels. The groups are in the other, or in one so headed."""
    records, name = records_of(source)
    lowered = records.apply(lambda cells: cells.str.normalize("NFKC").str.casefold().str.rstrip("."))
    is_sample = lowered.isin(set(labels.astype(str).str.casefold()))
    if namings:
        is_sample |= records.map(folded).isin({short for naming in namings for short in naming})
    samples = is_sample.sum().idxmax()
    others = [column for column in records if column != samples]
    if len(others) > 1:
        others = [column for column in others if {str(column).casefold(), lowered[column].iloc[0]} & GROUP_HEADINGS]
    if len(others) != 1:
        raise Refusal(f"{name} has more than two columns, so head just one of them 'group' or 'condition'")
    return pd.Series(lowered[others[0]].replace("", None).to_numpy(), records[samples])


def _in_order(given: pd.Series | np.ndarray, labels: pd.Index) -> np.ndarray | None:
    """Each of these labels' group, or None if they aren't what was given groups. Letter case doesn't count."""
    if isinstance(given, np.ndarray):
        return given if len(given) == len(labels) else None
    pairs = pd.DataFrame({"sample": given.index.astype(str).str.casefold(), "group": given.to_numpy(object)})
    pairs = pairs.drop_duplicates()
    wanted = labels.astype(str).str.casefold()
    pairs = pairs[pairs["sample"].isin(wanted)]
    if pairs.empty:
        return None
    if pairs["sample"].duplicated().any():
        raise Refusal(f"the sample {pairs['sample'][pairs['sample'].duplicated()].iloc[0]!r} is given two groups")
    return pairs.set_index("sample")["group"].reindex(wanted).to_numpy(object)


def turned(source: Input) -> Input:
    dataset = source.dataset
    values = np.ascontiguousarray(dataset.values.T)
    return source.changed(values=values, rows=dataset.columns, columns=dataset.rows, transposed=not dataset.transposed)
