"""A user's own matrix, with their priors and truths."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from genefill.data.dataset import Axis, Dataset, Kind
from genefill.data.labels import Aliases
from genefill.data.layers import is_anndata
from genefill.data.priors import Prior
from genefill.data.symmetry import spelled_as_rows
from genefill.io.aliases import read_aliases, with_aliases
from genefill.io.cells import is_number
from genefill.io.complexes import read_complexes
from genefill.io.formats.point_mutants import as_screen_if_one
from genefill.io.groups import with_groups
from genefill.io.inputs import Input, listed_genes
from genefill.io.links import priors_with_aliases, read_priors
from genefill.io.lookup import records_by_label
from genefill.io.ontology import propagated, read_gaf
from genefill.io.orientation import gene_axis
from genefill.io.perturbed import with_perturbed
from genefill.io.reading import read
from genefill.io.related import with_related
from genefill.io.single_cell import READING_ENTRY
from genefill.io.table import Table
from genefill.io.time_series import with_series
from genefill.io.truths import bulk_levels, differential_genes, gold_by_label
from genefill.support.display import listed
from genefill.support.errors import Refusal
from genefill.support.options import LogBase

Words = Annotated[tuple[str, ...], BeforeValidator(lambda given: tuple(map(str, np.atleast_1d(given))))]
"""One word or a list of them. A number counts as a word."""

Word = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, int | float) else given)]
"""A name, which Hydra takes for a number if it looks like one, as a sheet called 2024 does."""


@dataclass(frozen=True)
class File:
    """Any file that `genefill complete` reads.

    Args:
        path: The matrix.
        kind: What its values are. ``None`` infers that.
        genes_in: The axis that has the genes. ``None`` is as the labels show.
        layer: The layer, sheet, genome, R object or column of scores.
        missing: What else marks a hole, such as 0 or -999.
        annotation_columns: Columns of numbers that are no part of the matrix.
        columns: A pattern for the samples' headings, such as "iBAQ *".
        log_base: The base, if the values are log ratios.
        add_genes: A list or a file of genes that the matrix lacks, to be predicted from the networks.
        networks: A list of files of networks, or a mapping that names them.
        binding: A file of transcription factors and their targets.
        aliases: A file of other names of genes.
        related: A path, or a list of paths, of other measurements of some of the same genes.
        regulators: A list or a file of the genes that may regulate others.
        time: The heading of a column of times, or a file of sample, time and series.
        groups: Each sample's condition or batch: a file, or a column of `obs`.
        perturbed: The genes that each sample knocks out or activates: a file, or a column of `obs`.
        labels: Each cell's type: a file, or a column of `obs`.
        gold: A file of the true edges.
        go: A GAF file of annotations.
        ontology: The OBO file of their terms.
        complexes: A file of gene and complex.
        bulk: A file of gene and bulk expression.
        differential: A list of the genes that truly differ.
    """

    path: Path
    kind: Kind | None = None
    genes_in: Axis | None = None
    layer: Word | None = None
    missing: Words = ()
    annotation_columns: Words = ()
    columns: Word | None = None
    log_base: LogBase | None = None
    add_genes: Any = None
    networks: Any = None
    binding: Any = None
    aliases: Path | None = None
    related: Any = None
    regulators: Any = None
    time: str | None = None
    groups: str | None = None
    perturbed: str | None = None
    labels: str | None = None
    gold: Any = None
    go: Path | None = None
    complexes: Path | None = None
    bulk: Path | None = None
    differential: Path | None = None
    ontology: Path | None = None

    def load(self) -> Dataset:
        return self.read().dataset

    def read(self) -> Input:
        content = read(self.path.expanduser(), self.layer, self.missing, self.annotation_columns, self.columns)
        priors = read_priors(self.networks, self.binding, aliases=None)
        aliases: Aliases = {}
        if self.aliases is not None:
            aliases = read_aliases(self.aliases)
            if priors or not (self._has_truths_by_gene() or self.related or self.perturbed):
                priors = priors_with_aliases(priors, aliases)
        source = self._input_of(content, priors)
        source = with_groups(source, self.groups, may_turn=source.orientation_guessed)
        source = with_perturbed(source, self.perturbed, aliases, may_turn=source.orientation_guessed)
        source = source.with_genes(self.add_genes)
        source = source.changed(log_base=self.log_base, regulators=listed_genes(source.dataset, self.regulators))
        if self.time:
            source = replace(source, dataset=with_series(source.dataset, self.time))
        source = replace(source, dataset=with_related(source.dataset, self.related, aliases, self.missing))
        return source.changed(truths=self._truths(source, aliases))

    def _input_of(self, content: Any, priors: Mapping[str, Prior]) -> Input:
        if isinstance(content, Table):
            return self._from_table(content, priors)
        if is_anndata(content):
            # In other formats `layer` named a genome or an R object, and the reader has picked that already.
            layer = self.layer if self.path.suffix.lower() in (".h5ad", ".loom") else None
            stated = content.uns.get(READING_ENTRY, {})
            kind = self.kind or stated.get("kind")
            return Input.of(content, kind, self.genes_in or stated.get("genes_in"), layer, priors)
        # A sparse matrix with no labels has its genes in rows if it comes from 10x Genomics' tools.
        source = Input.of(content, self.kind, self.genes_in or "rows", None, priors)
        return replace(source, orientation_guessed=self.genes_in is None)

    def _from_table(self, table: Table, priors: Mapping[str, Prior]) -> Input:
        if self.kind in (None, "interactions"):
            table = as_screen_if_one(table, str(self.path), said_to_be=self.kind is not None)
        frame = table.matrix
        frame = frame.set_axis(spelled_as_rows(frame.columns, frame.index), axis="columns")
        kind = self.kind or table.kind
        if kind is None and _has_genes_on_both_axes(table, frame):
            kind = "interactions"
        if kind != "interactions":
            frame = table.matrix  # A sample keeps its own name, whichever gene is called like it.
        headings = [str(column.name) for column in table.beside.values()]
        axis = self.genes_in or table.genes_in or gene_axis(frame, headings, list(priors.values()))
        dataset = Dataset.of(frame, kind=kind, genes_in=axis or "rows", priors=priors)
        guessed = axis is None and dataset.kind != "interactions"
        return Input(
            dataset, table=table, orientation_guessed=guessed, notes=(*_notes_on_sheet(table), *_notes_on(table))
        )

    def _has_truths_by_gene(self) -> bool:
        return any(truth is not None for truth in (self.gold, self.go, self.complexes, self.bulk, self.differential))

    def _truths(self, source: Input, aliases: Aliases) -> dict[str, Any]:
        if self.ontology and not self.go:
            raise Refusal("dataset.ontology names the terms of dataset.go, which wasn't given")
        genes = source.dataset.columns
        truths: dict[str, Any] = {}
        if self.labels:
            truths["labels"] = _cell_types(source, self.labels)
        if self.gold is not None:
            truths["gold"] = gold_by_label(self.gold, genes, aliases)
        if self.go:
            go = read_gaf(self.go.expanduser())
            if self.ontology:
                go = propagated(go, self.ontology.expanduser())
            truths["go"] = with_aliases(go, aliases)
        if self.complexes:
            truths["complexes"] = with_aliases(read_complexes(self.complexes), aliases)
        if self.bulk:
            truths["bulk"] = bulk_levels(self.bulk, genes, aliases)
        if self.differential:
            truths["differential"] = differential_genes(self.differential, genes, aliases)
        return truths


def _has_genes_on_both_axes(table: Table, frame: pd.DataFrame) -> bool:
    """A wide table does if half of the shorter axis is on the other too, and a long table if any label is."""
    if table.symmetric:
        return True
    rows, columns = frame.axes
    shared = [label for label in rows.intersection(columns) if not is_number(str(label))]
    if table.pairs is not None:
        return bool(shared)
    return len(shared) >= min(table.frame.shape) / 2


def _notes_on_sheet(table: Table) -> tuple[str, ...]:
    return (f"the matrix is on the sheet {table.sheet!r}",) if table.sheet else ()


def _notes_on(table: Table) -> tuple[str, ...]:
    if table.format is not None:
        taken = table.frame.columns
        if table.pairs is not None:
            return (f"read as {table.format}, with the values of the column {table.score!r}", *table.notes)
        return (f"read as {table.format}, with these {len(taken):,} columns: {listed(taken)}", *table.notes)
    notes = list(table.notes)
    labels = table.frame.index.tolist()
    beside = [table.beside[place] for place in sorted(table.beside)]
    label_column = next((cells for cells in beside if cells.tolist() == labels), beside[0] if beside else None)
    if beside and label_column is not beside[0]:
        notes.append(f"the rows' labels are in the column {table.frame.index.name or ''!r}")
    annotations = [str(cells.name) or "one with no heading" for cells in beside if cells is not label_column]
    if annotations:
        notes.append(f"kept beside the matrix, as annotations: {listed(annotations)}")
    axes = {"rows": table.frame.index, "columns": table.frame.columns}
    unlabelled = [name for name, labels in axes.items() if isinstance(labels, pd.RangeIndex)]
    is_text = table.separator is not None
    if unlabelled and is_text:
        notes.append(f"the {' and '.join(unlabelled)} have no labels: their first cells were read as data")
    return tuple(notes)


def _cell_types(source: Input, labels: str) -> np.ndarray:
    """From a column of an AnnData's obs, or from a file of cell and type."""
    if source.anndata is not None and labels in source.anndata.obs:
        return source.anndata.obs[labels].astype(object).to_numpy()
    if not Path(labels).expanduser().exists():
        raise Refusal(f"dataset.labels={labels!r} is neither a file nor a column of obs")
    return records_by_label(labels, source.dataset.rows).iloc[:, 1].replace("", np.nan).to_numpy()
