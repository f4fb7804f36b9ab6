"""What proteomics tools' tables share: families of quantities, zeros for holes, decoys and contaminants."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from genefill.io.formats.placement import Placement, read_placed
from genefill.io.formats.tool_header import ToolHeader, find_header, folded
from genefill.io.read_options import ReadOptions, places_matching
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.support.errors import Refusal

HOLE_WORDS = ("", "NaN", "NA", "Filtered")
"""What the tools write in a hole, besides 0, and what R makes of it. "Filtered" is Spectronaut's."""

_FLAG_HEADINGS = {"reverse", "decoy", "contaminant", "potential contaminant", "only identified by site"}
"""MaxQuant's, over its versions. Perseus keeps them, and Proteome Discoverer has "Contaminant" too."""

_RAISED_FLAGS = ("+", "true", "x", "1")

_TAGGED = r"(?:(?:sp|tr)\|)?(?:CON__|REV__|contam_|rev_|Cont_|cRAP-)"
"""How an accession starts if it is a contaminant or a decoy: MaxQuant's tags, FragPipe's, and those usual in DIA."""

_ACCESSION_HEADINGS = {"protein", "protein group", "pg proteingroups", "leading razor protein"}
"""The columns that say which protein a peptide or a site belongs to."""

_LARGEST_LOG = 64
"""No instrument's intensity has a log2 above this, so a matrix with its median above it is not of logarithms."""


@dataclass(frozen=True)
class Layout:
    """Where a tool's table with a column per sample has its parts.

    Attributes:
        labels: The folded headings that may name the rows, best first.
        families: The places of each sort of quantity, best first.
        summaries: The places of columns that could pass for a sample's, such as the total of all samples.
        described_by: How many rows under the header describe the columns.
        may_be_logs: Whether the tool itself writes logarithms, among which a zero is a value.
    """

    name: str
    labels: tuple[str, ...]
    families: list[list[int]]
    summaries: list[int] = field(default_factory=list)
    described_by: int = 0
    may_be_logs: bool = False


@dataclass(frozen=True)
class WideFormat:
    has_signature: Callable[[ToolHeader], bool]
    layout_of: Callable[[ToolHeader], Layout]

    def recognises(self, sheet: Sheet) -> bool:
        return find_header(sheet, self.has_signature) is not None

    def read(self, sheet: Sheet, options: ReadOptions) -> Table:
        header = find_header(sheet, self.has_signature)
        assert header is not None
        return _read_wide(header, self.layout_of(header), options)


def _read_wide(header: ToolHeader, layout: Layout, options: ReadOptions) -> Table:
    if options.layer is not None:
        raise Refusal(
            f"{header.sheet.name} has no sheet or layer {options.layer!r}; "
            "pick its quantities with --columns PATTERN (dataset.columns)"
        )
    start = header.line + 1 + layout.described_by
    for places in _families_to_try(header, layout, options.columns):
        label_place = _label_place(header, layout, places)
        placement = Placement(layout.name, header.line, start, label_place, places, HOLE_WORDS, may_have_footer=True)
        table = read_placed(header.sheet, placement, options._replace(columns=None))
        foreign = _foreign_rows(table)
        table = with_zeros_as_holes(table, foreign, layout.may_be_logs)
        # A tool may write the columns of a quantity that it wasn't asked to compute, and leave them at zero.
        if table.frame.notna().any(axis=None):
            break
    return leaving_out(table, foreign)


def _families_to_try(header: ToolHeader, layout: Layout, pattern: str | None) -> list[list[int]]:
    if pattern is not None:
        picked = places_matching(pattern, header.names)
        return [[place for place in picked if place not in layout.summaries] or picked]
    families = [[place for place in family if place not in layout.summaries] for family in layout.families]
    # With no family of several samples, reading none gives the refusal that asks for --columns.
    return [family for family in families if len(family) > 1] or [[]]


def _label_place(header: ToolHeader, layout: Layout, quantity_places: list[int]) -> int | None:
    """A table that has lost the tool's own labels has them in its first column, unless that is a sample."""
    place = header.place_of(layout.labels)
    if place is None and 0 not in quantity_places:
        return 0
    return place


def with_zeros_as_holes(table: Table, foreign: np.ndarray, may_be_logs: bool = False) -> Table:
    """An intensity of zero says that nothing was measured. Among logarithms or centred values, zero is a value.

    The note doesn't count the zeros of the `foreign` rows, since those are never filled.
    """
    values = table.frame.to_numpy(float)
    zeros = values == 0
    if not zeros.any():
        return table
    zero_count = zeros[~foreign].sum()
    positive = values[values > 0]
    are_logs = may_be_logs and positive.size > 0 and np.median(positive) <= _LARGEST_LOG
    if are_logs or (values < 0).any():
        note = f"the values aren't raw intensities, so the {zero_count:,} zeros are holes only with --missing 0"
    else:
        note = f"{zero_count:,} zeros were read as holes"
        hole_marks = table.hole_marks
        if zeros.sum() > np.isnan(values).sum() or table.pairs is not None:
            hole_marks = ("0", *hole_marks)
        table = replace(table, frame=table.frame.mask(zeros), hole_marks=hole_marks)
    if zero_count == 0:
        return table
    return replace(table, notes=(*table.notes, note))


def _foreign_rows(table: Table) -> np.ndarray:
    """The rows that a flag or a tag marks as no protein of the sample."""
    foreign = are_tagged(table.frame.index)
    for cells in table.beside.values():
        # Perseus may put a column's type before its heading.
        heading = folded(str(cells.name)).removeprefix("c ")
        if heading in _FLAG_HEADINGS:
            foreign |= are_raised(cells)
        elif heading in _ACCESSION_HEADINGS:
            foreign |= are_tagged(cells)
    return foreign


def are_raised(flags: pd.Series) -> np.ndarray:
    return flags.str.lower().isin(_RAISED_FLAGS).to_numpy(bool)


def are_tagged(accessions: Iterable[object]) -> np.ndarray:
    """A group goes by its first protein: one that only shares peptides with a contaminant is the sample's own."""
    return np.array(pd.Series(list(map(str, accessions)), dtype=object).str.match(_TAGGED), bool)


def leaving_out(table: Table, foreign: np.ndarray) -> Table:
    """The table as expression, with the `foreign` rows kept out of the fit."""
    table = replace(table, kind="expression")
    if not foreign.any():
        return table
    if foreign.all():
        raise Refusal("every row is marked as a decoy, a contaminant or identified only by site, so none can be fitted")
    note = (
        f"{foreign.sum():,} of {len(foreign):,} rows are marked as decoys, contaminants or identified only by site; "
        "they are left out of the fit, and are not filled"
    )
    return replace(table, modelled=~foreign, notes=(*table.notes, note))
