"""Recognise a symmetric map, also when it is given as one triangle or with its columns in another order."""

from typing import NamedTuple

import numpy as np
import pandas as pd

TOLERANCE = 1e-6
"""The two halves may differ by this share of the values' range, which allows for rounding when they were saved."""


class SymmetricMap(NamedTuple):
    """The values with each pair in both places, and where each given column is among the rows if they differ."""

    values: np.ndarray
    column_order: np.ndarray | None


def spelled_as_rows(columns: pd.Index, rows: pd.Index) -> pd.Index:
    """The columns' labels, with the row's spelling for each that differs from just one row in letter case alone."""
    if columns.inferred_type != "string" or rows.inferred_type != "string" or rows.equals(columns):
        return columns
    spellings = pd.Series(rows.unique(), rows.unique().str.lower())
    # A fly's genes may differ in nothing but case, so labels that do so on one axis stay as they are.
    headings = columns.unique().str.lower()
    ambiguous = spellings.index.duplicated(keep=False) | spellings.index.isin(headings[headings.duplicated()])
    spelling_of = spellings[~ambiguous & spellings.index.isin(headings)].to_dict()
    return columns.map(lambda label: spelling_of.get(label.lower(), label))


def as_symmetric_map(values: np.ndarray, rows: pd.Index, columns: pd.Index) -> SymmetricMap | None:
    """None unless both axes have the same labels, and (i, j) and (j, i) are one measurement."""
    if len(rows) != len(columns) or len(rows) < 2:
        return None
    column_order = None
    if not rows.equals(columns):
        if not (rows.is_unique and columns.is_unique):
            return None
        column_order = rows.get_indexer(columns)
        if column_order.min() < 0:
            return None
        values = values[:, np.argsort(column_order)]

    mirror = np.ascontiguousarray(values.T)
    if np.array_equal(values.view(np.int64), mirror.view(np.int64)):  # as bits, so that NaN equals NaN
        return SymmetricMap(values, column_order)
    if not _halves_agree(values, mirror):
        return None
    return SymmetricMap(np.fmin(values, mirror), column_order)


def _halves_agree(values: np.ndarray, mirror: np.ndarray) -> bool:
    differences = np.abs(values - mirror)
    np.fill_diagonal(differences, np.nan)
    if np.isnan(differences).all():
        # No pair is given twice, so this is a map only if it is one triangle.
        observed = ~np.isnan(values)
        return not (np.triu(observed, 1).any() and np.tril(observed, -1).any())
    return bool(np.nanmax(differences) <= TOLERANCE * (np.nanmax(values) - np.nanmin(values)))
