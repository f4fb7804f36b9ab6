"""Edges between genes, from each of the layouts that they come in: edge lists, adjacency tables and SIF files."""

import re
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.data.labels import Aliases
from genefill.io.cells import Rows, is_comment, is_value
from genefill.io.opening import lines_of
from genefill.io.records import numbers_in, numeric_columns, with_ends_first
from genefill.io.table import NUMERIC_KINDS
from genefill.support.display import listed
from genefill.support.errors import Refusal, unknown

STRING_SCORE = "combined_score"
"""The heading of STRING's overall score. It is the weight by default, though each kind of evidence has a score too."""

ADJACENCY_CELL = "cell"
"""The name of the weights that are the cells of an adjacency table."""

UNHEADED_COLUMN = "column "
"""A column with no heading is called this, followed by its number from 1."""

_TAXON_PREFIX = re.compile(r"^\d+\.(?=[A-Za-z])")
"""STRING puts the species' NCBI taxon before each protein, as in 4932.YAL017W."""

_names_identifiers = re.compile(r"pmid|pubmed.*|(.*[\W_])?id", re.I).fullmatch
"""Whether a heading is that of identifiers, which are numbers but not weights."""

_TARGET_THEN_SOURCE = re.compile(r"(target.*|gene|to)\t(tf|.*factor|regulator|source|from)", re.I)
"""Two headings, joined by a tab, of a list that has the target first."""

_names_genetic_evidence = re.compile(
    r"((negative|positive).)?genetic(.interactions?)?|epistatic.miniarray.profile|phenotypic.(enhancement|suppression)"
    r"|(dosage|synthetic).(growth.defect|lethality|rescue|haploinsufficiency)",
    re.I,
).fullmatch
"""Whether a cell is BioGRID's word for a genetic interaction, or for one of the experiments that find them."""

_SAMPLED_ROWS = 10
"""An adjacency table is recognised by this many of the last rows of the head, which are clear of any titles."""

_WIDEST_NUMBERED_LIST = 4
"""Rows up to this wide that start with a whole number are edges between numeric identifiers, with their weights."""


class Edges(NamedTuple):
    """Directed edges.

    Attributes:
        table: Has the columns source and target, and weight if there are weights.
        weight_name: What the file calls the weights, in lower case, or None if it has none.
        aliases: The other names that the file gives its genes.
        notes: What the user should know of how it was read.
    """

    table: pd.DataFrame
    weight_name: str | None = None
    aliases: Aliases = MappingProxyType({})
    notes: tuple[str, ...] = ()


def is_genetic(evidence: pd.Series) -> np.ndarray:
    """Which cells say that their row is a genetic interaction."""
    return evidence.isin([cell for cell in evidence.unique() if _names_genetic_evidence(cell)]).to_numpy()


def note_on_genetic_rows(genetic: np.ndarray) -> tuple[str, ...]:
    if not genetic.any():
        return ()
    return (f"{genetic.sum():,} rows of genetic interactions were left out, as they may include the matrix's own",)


def is_adjacency_frame(frame: pd.DataFrame) -> bool:
    """An adjacency table has labels in its index, and only numbers in its columns."""
    has_numbered_rows = frame.index.dtype.kind in "iu"
    return not has_numbered_rows and all(dtype.kind in NUMERIC_KINDS for dtype in frame.dtypes)


def is_adjacency_sheet(head: Rows) -> bool:
    """An adjacency table has only numbers beside its labels, where an edge list has a second gene."""
    rows = [row for row in head if len(row) > 2 and row[0] and any(row[1:])]
    sample = rows[-_SAMPLED_ROWS:][1:]  # In a short file the first of these is the header.
    lists_numbered_genes = all(row[0].isdigit() and len(row) <= _WIDEST_NUMBERED_LIST for row in sample)
    if lists_numbered_genes:
        return False
    return all(is_value(cell) for row in sample for cell in row[1:] if cell)


def from_adjacency(frame: pd.DataFrame) -> Edges:
    """An edge for each cell that has a number, from the column's gene to the row's."""
    rows, columns = np.nonzero(frame.notna().to_numpy())
    weights = frame.to_numpy(float)[rows, columns]
    table = pd.DataFrame({"source": frame.columns[columns], "target": frame.index[rows], "weight": weights})
    return Edges(table, ADJACENCY_CELL)


def from_edge_list(records: pd.DataFrame, name: str, weight: str | None) -> Edges:
    """An edge for each record that is complete. `weight` names the column of weights, or is "none"."""
    # A list that was cut from a database may still say which of its rows are genetic.
    genetic = np.zeros(len(records), bool)
    for _, cells in records.items():
        genetic |= is_genetic(cells)
    if genetic.all():
        raise Refusal(f"{name} has no link{', other than genetic interactions' if genetic.any() else ''}")
    records = _with_source_first(with_ends_first(records[~genetic].reset_index(drop=True)))
    table = pd.DataFrame({"source": without_taxon(records.iloc[:, 0]), "target": without_taxon(records.iloc[:, 1])})
    for end in table:
        if table[end][:_SAMPLED_ROWS].str.fullmatch(r"-?\d*[.,]\d+").mean() > 0.5:
            raise Refusal(f"{name} needs two columns of genes, and has fractions in the place of one")

    candidates = _weight_candidates(records)
    chosen = _pick_weight(list(candidates), name, weight)
    weight_name = None
    if chosen is not None:
        table["weight"] = numbers_in(records, candidates[chosen], name)
        weight_name = str(chosen).strip().lower().replace("source", "weight")
    has_both_ends = (table["source"] != "") & (table["target"] != "")
    return Edges(table[has_both_ends].dropna(), weight_name, notes=note_on_genetic_rows(genetic))


def _with_source_first(records: pd.DataFrame) -> pd.DataFrame:
    """Swaps the two columns of genes if their headings say that the target comes first."""
    # A header above nothing but labels was read as a record. It is known here by its words.
    first_record = records.iloc[:1, :2].to_numpy().ravel().tolist()
    if _name_target_then_source(first_record) or _name_target_then_source(first_record[::-1]):
        records = records[1:].set_axis([*first_record, *records.columns[2:]], axis=1)
    if _name_target_then_source(list(records.columns[:2])):
        records = records.iloc[:, [1, 0, *range(2, records.shape[1])]]
    return records


def _name_target_then_source(headings: list[Any]) -> bool:
    return bool(_TARGET_THEN_SOURCE.fullmatch("\t".join(map(str, headings))))


def _weight_candidates(records: pd.DataFrame) -> dict[str, Any]:
    """The columns that could be weights, each under the name by which a user would choose it."""
    candidates = {}
    for column in numeric_columns(records):
        if isinstance(column, int):
            candidates[f"{UNHEADED_COLUMN}{column + 1}"] = column
        elif not _names_identifiers(str(column)):
            candidates[column] = column
    return candidates


def _pick_weight(candidates: list[str], name: str, asked: str | None) -> str | None:
    """The column of weights, or None to count every edge alike. Among several, it is never guessed."""
    if asked == "none":
        return None
    if asked:
        if asked not in candidates:
            raise unknown("weight column", asked, candidates)
        return asked
    if STRING_SCORE in candidates:
        return STRING_SCORE
    if len(candidates) > 1:
        choice = "{path: FILE, weight: NAME}, or --weight NAME"
        raise Refusal(f"{name} could be weighted by {', '.join(candidates)}; choose one or none with {choice}")
    return candidates[0] if candidates else None


def without_taxon(labels: pd.Series) -> np.ndarray:
    """Trimmed labels without STRING's prefix. Each distinct one is handled once, as a network repeats them often."""
    codes, distinct = pd.factorize(labels)
    bare = [_TAXON_PREFIX.sub("", label.strip()) for label in distinct]
    return np.array(bare, object)[codes]


def is_sif(head: Rows) -> bool:
    """Whether a file of any name has Cytoscape's relations, protein–protein and protein–DNA, between its genes."""
    links = [row for row in head if len(row) > 2 and row[1]]
    is_weighted = any(len(row) > 3 and is_value(row[3]) for row in links)
    return bool(links) and not is_weighted and all(row[1] in ("pp", "pd") for row in links)


def read_sif(path: Path, relation: str | None) -> Edges:
    """Cytoscape's SIF format: a source, a relation and any number of targets on each line.

    Args:
        relation: The only relation to read. By default it is all but those named as genetic interactions.
    """
    triples = []
    for line in lines_of(path):
        # Where a line has tabs, names may hold spaces.
        cells = line.strip().split("\t") if "\t" in line.strip() else line.split()
        cells = [cell.strip(' "') for cell in cells]
        if cells and not is_comment(cells[0]):
            triples += [(cells[0], cells[1].lower(), target) for target in cells[2:] if target]
    if not triples:
        raise Refusal(f"{path} has no line of a source, a relation and a target, parted by tabs or spaces")
    table = pd.DataFrame(triples, columns=["source", "relation", "target"])

    if relation is None:
        genetic = is_genetic(table["relation"])
        return Edges(table.loc[~genetic, ["source", "target"]], notes=note_on_genetic_rows(genetic))
    is_wanted = table["relation"] == relation.lower()
    if not is_wanted.any():
        raise Refusal(
            f"{path} has no `{relation}` row, only {listed(table['relation'])}; "
            "give the pairs that you mean as two columns, or choose with {path: FILE, relation: NAME}"
        )
    return Edges(table.loc[is_wanted, ["source", "target"]])
