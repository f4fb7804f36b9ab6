"""A user's own matrix, with their priors and truths."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from genefill.data.dataset import Axis, Dataset, Kind
from genefill.data.labels import matches
from genefill.data.priors import Annotations, Prior
from genefill.io import orientation
from genefill.io.cells import as_number, is_number
from genefill.io.links import read_gold, read_priors
from genefill.io.ontology import read_gaf
from genefill.io.reading import read
from genefill.io.records import numbers_in, read_names, records_of
from genefill.io.table import Table
from genefill.support.errors import Refusal
from genefill.support.options import LogBase

Words = Annotated[tuple[str, ...], BeforeValidator(lambda given: tuple(map(str, np.atleast_1d(given))))]


@dataclass(frozen=True)
class File:
    """Any file that `genefill complete` reads. docs/datasets.md describes each option."""

    path: Path
    kind: Kind | None = None
    genes_in: Axis | None = None
    layer: str | None = None
    missing: Words = ()
    annotation_columns: Words = ()
    log_base: LogBase | None = None
    add_genes: Any = None
    networks: Any = None
    binding: Any = None
    aliases: Path | None = None
    regulators: Any = None
    time: str | None = None
    labels: str | None = None
    gold: Any = None
    go: Path | None = None
    complexes: Path | None = None
    bulk: Path | None = None
    differential: Path | None = None

    def load(self) -> Dataset:
        source = read(self.path.expanduser(), self.layer, self.missing, self.annotation_columns)
        priors = read_priors(self.networks, self.binding, self.aliases)
        if isinstance(source, Table):
            dataset = self._from_table(source, priors)
        else:
            is_annotated = hasattr(source, "obs")
            layer = self.layer if self.path.suffix.lower() == ".h5ad" else None
            genes_in = self.genes_in or ("columns" if is_annotated else "rows")
            dataset = Dataset.of(source, kind=self.kind, genes_in=genes_in, layer=layer, source=source)
            dataset = replace(dataset, guessed=not (is_annotated or self.genes_in))
        dataset = with_genes(dataset, self.add_genes)
        dataset = replace(dataset, priors=priors, log_base=self.log_base, regulators=among(dataset, self.regulators))
        dataset = _in_time(dataset, self.time) if self.time else dataset
        return replace(dataset, truths=self._truths(dataset, source), source=source)

    def _from_table(self, table: Table, priors: Mapping[str, Prior]) -> Dataset:
        frame, kind = table.matrix, self.kind
        shared = [label for label in frame.index.intersection(frame.columns) if not is_number(str(label))]
        if kind is None and (table.symmetric or len(shared) >= (1 if table.ends else min(frame.shape) / 2)):
            kind = "interactions"
        corners = [str(column.name) for column in table.beside.values()]
        axis = self.genes_in or orientation.genes_in(frame, corners, priors.values())
        if extra := _beside_a_map(frame):
            raise Refusal(
                f"{self.path} is a symmetric map but for the column {extra!r}; "
                "say so with --annotation-column (dataset.annotation_columns)"
            )
        dataset = Dataset.of(frame, kind=kind, genes_in=axis or "rows")
        texts = [str(column.name) or "one with no heading" for column in table.beside.values()][1:]
        notes = (f"kept beside the matrix, as annotations: {', '.join(texts)}",) * bool(texts)
        if table.separator:
            bare = [
                side
                for side, labels in zip(("rows", "columns"), frame.axes, strict=True)
                if isinstance(labels, pd.RangeIndex)
            ]
            notes += (f"the {' and '.join(bare)} have no labels: their first cells were read as data",) * bool(bare)
        return replace(dataset, guessed=axis is None and dataset.kind != "interactions", notes=notes)

    def _truths(self, dataset: Dataset, source: Any) -> dict[str, Any]:
        truths: dict[str, Any] = {}
        if self.labels in getattr(source, "obs", ()):
            truths["labels"] = source.obs[self.labels].astype(object).to_numpy()
        elif self.labels and not Path(self.labels).expanduser().exists():
            raise Refusal(f"dataset.labels={self.labels!r} is neither a file nor a column of obs")
        elif self.labels:
            truths["labels"] = _looked_up(self.labels, dataset.rows).iloc[:, 1].replace("", np.nan).to_numpy()
        if self.gold is not None:
            truths["gold"] = read_gold(self.gold)
        if self.go:
            truths["go"] = read_gaf(self.go.expanduser())
        if self.complexes:
            members, _ = records_of(self.complexes)
            truths["complexes"] = Annotations.of(members.iloc[:, 0], members.iloc[:, 1])
        if self.bulk:
            levels = _looked_up(self.bulk, dataset.columns).fillna("")
            truths["bulk"] = numbers_in(levels, levels.columns[1], str(self.bulk))
        if self.differential:
            truths["differential"] = among(dataset, self.differential)
        return truths


def _beside_a_map(frame: pd.DataFrame) -> str | None:
    """A column of numbers that would keep a symmetric map from being recognised."""
    if not 0 < frame.shape[1] - len(frame) <= 5 or isinstance(frame.index, pd.RangeIndex):
        return None
    shared = frame.columns.isin(frame.index)
    if shared.sum() != len(frame) or not Dataset.of(frame.loc[:, shared]).symmetric:
        return None
    return frame.columns[~shared][0]


def among(dataset: Dataset, names: Any) -> np.ndarray | None:
    """Which genes are in a list, or in a file of names."""
    if names is None:
        return None
    listed = pd.Index(read_names(names))
    found = matches(dataset.columns, listed, {}).sum(axis=1) > 0
    if not found.any():
        ours, theirs = (", ".join(map(str, labels[:3])) for labels in (dataset.columns, listed))
        raise Refusal(f"none of the listed genes ({theirs}, …) is in the matrix ({ours}, …)")
    return found


def with_genes(dataset: Dataset, names: Any) -> Dataset:
    """With an empty column for each listed gene that it lacks, and on a symmetric map an empty row."""
    if names is None:
        return dataset
    if dataset.kind == "counts" or hasattr(dataset.source, "obs"):
        raise Refusal("genes can't be added to counts, or to an AnnData")
    listed = pd.Index(read_names(names)).unique()
    new = listed[matches(dataset.columns, listed, {}).sum(axis=0) == 0]
    values = np.pad(dataset.values, ((0, len(new) * dataset.symmetric), (0, len(new))), constant_values=np.nan)
    columns, order = dataset.columns.append(new), dataset.column_order
    order = order if order is None else np.append(order, range(len(order), len(columns)))
    rows = columns if dataset.symmetric else dataset.rows
    return replace(dataset, values=values, rows=rows, columns=columns, column_order=order)


def _looked_up(path: Any, labels: pd.Index) -> pd.DataFrame:
    """The record of each label, from a table that has them in its first column."""
    records, name = records_of(path)
    keys = records.iloc[:, 0]
    found = records.set_axis(keys)[~keys.duplicated().to_numpy()].reindex(labels.astype(str))
    if found.iloc[:, 0].isna().all():
        raise Refusal(f"{name} has none of the matrix's labels, such as {labels[0]!r}, in its first column")
    return found.reset_index(drop=True)


def _in_time(dataset: Dataset, time: str) -> Dataset:
    """`time` heads the samples' labels or a column of times, or is a file of sample, time and any series."""
    names = None
    if time.lower() == str(dataset.rows.name).lower() and all(is_number(str(label)) for label in dataset.rows):
        times = np.array([as_number(str(label)) for label in dataset.rows])
    elif time in dataset.columns:
        times, genes = dataset.values[:, list(dataset.columns).index(time)], dataset.columns != time
        regulators = None if dataset.regulators is None else dataset.regulators[genes]
        dataset = replace(
            dataset, values=dataset.values[:, genes], columns=dataset.columns[genes], regulators=regulators
        )
    elif Path(time).expanduser().exists():
        records = _looked_up(time, dataset.rows).fillna("")
        times = numbers_in(records, records.columns[1], time)
        names = pd.factorize(records.iloc[:, 2])[0] if records.shape[1] > 2 else None
    else:
        raise Refusal(f"dataset.time={time!r} is neither a file, nor a column, nor the heading of numeric labels")
    if np.isnan(times).any():
        raise Refusal(f"the sample {dataset.rows[np.isnan(times).argmax()]!r} has no time")
    if names is not None and (pd.Series(times).groupby(names).diff() <= 0).any():
        raise Refusal(f"{time}: the samples of each series must be in order of time in the matrix")
    return replace(dataset, series=series_of(times) if names is None else names)


def series_of(times: np.ndarray) -> np.ndarray:
    """A new series starts wherever time doesn't go on."""
    return np.cumsum(np.diff(times, prepend=-np.inf) <= 0)
