"""Edges between genes, from each of the layouts that they come in: edge lists, adjacency tables and SIF files."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genefill.io.cells import Rows, is_value
from genefill.io.opening import lines_of
from genefill.io.records import numbers_in, numeric_columns, with_ends_first
from genefill.io.table import NUMERIC_KINDS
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

_SAMPLED_ROWS = 10
"""An adjacency table is recognised by this many of the last rows of the head, which are clear of any titles."""

_WIDEST_NUMBERED_LIST = 4
"""Rows up to this wide that start with a whole number are edges between numeric identifiers, with their weights."""


class Edges(NamedTuple):
    """Directed edges.

    Attributes:
        table: Has the columns source and target, and weight if there are weights.
        weight_name: What the file calls the weights, in lower case, or None if it has none.
    """

    table: pd.DataFrame
    weight_name: str | None = None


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
    records = _with_source_first(with_ends_first(records))
    table = pd.DataFrame({"source": without_taxon(records.iloc[:, 0]), "target": without_taxon(records.iloc[:, 1])})

    candidates = _weight_candidates(records)
    chosen = _pick_weight(list(candidates), name, weight)
    weight_name = None
    if chosen is not None:
        table["weight"] = numbers_in(records, candidates[chosen], name)
        weight_name = str(chosen).strip().lower().replace("source", "weight")
    has_both_ends = (table["source"] != "") & (table["target"] != "")
    return Edges(table[has_both_ends].dropna(), weight_name)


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


def read_sif(path: Path, relation: str | None, default_relation: str | None) -> Edges:
    """Cytoscape's SIF format: a source, a relation and any number of targets on each line.

    Args:
        relation: The only relation to read. It is an error if the file lacks it.
        default_relation: Failing that, the only relation to read if the file has it.
    """
    triples = []
    for line in lines_of(path):
        # Where a line has tabs, names may hold spaces.
        cells = line.split("\t") if "\t" in line else line.split()
        cells = [cell.strip() for cell in cells]
        triples += [(cells[0], cells[1], target) for target in cells[2:] if target]
    table = pd.DataFrame(triples, columns=["source", "relation", "target"])

    relations = set(table["relation"])
    if relation and relation not in relations:
        raise unknown("relation", relation, relations)
    wanted = relation or default_relation
    if wanted in relations:
        table = table[table["relation"] == wanted]
    return Edges(table[["source", "target"]])
