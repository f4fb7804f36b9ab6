"""A DIA tool's long report: records of a run and a protein, which repeat the protein's quantity for each peptide."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from genefill.io.cells import Numerals, Rows, is_number, without_trailing_blanks
from genefill.io.formats.placement import REMEDY, columns_of_text, most_used_first, split_off_footer
from genefill.io.formats.quantities import HOLE_WORDS, are_raised, are_tagged, leaving_out, with_zeros_as_holes
from genefill.io.formats.tool_header import ToolHeader, find_header, folded
from genefill.io.opening import MOST_CELLS
from genefill.io.read_options import ReadOptions, places_matching
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.support.display import listed
from genefill.support.errors import Refusal, unknown


@dataclass(frozen=True)
class Level:
    """What a quantity is of: a protein group, a gene, a peptide or a precursor. All headings are folded.

    Attributes:
        labels, quantities: The columns that name and that measure it, best first.
        own_columns: A pattern for the columns that may say the same of it in every run.
    """

    labels: tuple[str, ...]
    quantities: tuple[str, ...]
    own_columns: str


@dataclass(frozen=True)
class LongFormat:
    """All headings are folded.

    Attributes:
        runs: The columns that name a run, best first.
        run_columns: A pattern for the columns that may say the same of a run in all its records.
        levels: Best first.
        proteins: The columns whose accessions may be tagged as contaminants.
        decoy_flag: The column that marks a decoy's records.
    """

    name: str
    has_signature: Callable[[ToolHeader], bool]
    runs: tuple[str, ...]
    run_columns: str
    levels: tuple[Level, ...]
    proteins: tuple[str, ...]
    decoy_flag: str

    def recognises(self, sheet: Sheet) -> bool:
        return find_header(sheet, self.has_signature) is not None

    def read(self, sheet: Sheet, options: ReadOptions) -> Table:
        header = find_header(sheet, self.has_signature)
        assert header is not None
        sheet = header.sheet
        level, quantity = self._pick_quantity(header, options)
        label = _heading(header, level.labels)
        run = _heading(header, self.runs)
        records, footer = _records(header)

        cells = pa.chunked_array(records[quantity]).cast(pa.string())
        hole_words = tuple(word for word in (*HOLE_WORDS, *options.missing) if not is_number(word))
        numbers, decimal = Numerals(sheet.separator, hole_words, REMEDY).parse(
            cells, lambda record: f"{sheet.name}, {records[label].iloc[record]} in {records[run].iloc[record]}"
        )
        frame = _as_matrix(records[label], records[run], numbers, f"{sheet.name}, column {quantity!r}")
        foreign = self._foreign_rows(header, records, label)
        of_labels = _own_columns(records, label, level.own_columns)
        of_runs = _own_columns(records, run, self.run_columns)
        absent = _absent_records(records, of_labels[~foreign], of_runs)
        pairs = pd.concat([records, absent], ignore_index=True)
        pairs[quantity] = np.append(numbers, np.full(len(absent), np.nan))
        table = Table(
            frame,
            separator=sheet.separator,
            decimal=decimal,
            pairs=pairs,
            ends=((label,), (run,)),
            score=quantity,
            format=self.name,
            preamble=[without_trailing_blanks(row) for row in sheet.head[: header.line]],
            footer=footer,
            hole_marks=most_used_first(HOLE_WORDS, cells),
            genes_in="rows",
            notes=(f"the rows are by {label!r}, and the {frame.shape[1]:,} samples by {run!r}: {listed(frame)}",),
        )
        return leaving_out(with_zeros_as_holes(table, foreign), foreign)

    def _pick_quantity(self, header: ToolHeader, options: ReadOptions) -> tuple[Level, str]:
        level_of = {
            _heading(header, (quantity,)): level
            for level in self.levels
            for quantity in level.quantities
            if header.has(quantity) and header.has(*level.labels)
        }
        if not level_of:
            raise Refusal(
                f"{header.sheet.name} is {self.name} with no quantities; "
                f"export it with the columns for {self.levels[0].labels[0]!r} and {self.levels[0].quantities[0]!r}"
            )
        quantities = list(level_of)
        if options.layer is not None:
            if options.layer not in quantities:
                raise unknown("column of quantities", options.layer, quantities)
            quantities = [options.layer]
        if options.columns is not None:
            quantities = [quantities[place] for place in places_matching(options.columns, quantities)]
        return level_of[quantities[0]], quantities[0]

    def _foreign_rows(self, header: ToolHeader, records: pd.DataFrame, label: str) -> np.ndarray:
        """The labels that have only the records of decoys or contaminants."""
        foreign = np.zeros(len(records), bool)
        if header.has(*self.proteins):
            # A report repeats each protein for every run and peptide.
            protein_of_record, proteins = pd.factorize(records[_heading(header, self.proteins)])
            foreign |= are_tagged(proteins)[protein_of_record]
        if header.has(self.decoy_flag):
            foreign |= are_raised(records[_heading(header, (self.decoy_flag,))])
        return pd.Series(foreign).groupby(records[label], sort=False).all().to_numpy()


def _heading(header: ToolHeader, choices: tuple[str, ...]) -> str:
    """The first of these that the header has, as it is spelled there."""
    place = header.place_of(choices)
    assert place is not None
    return header.names[place]


def _records(header: ToolHeader) -> tuple[pd.DataFrame, Rows]:
    name = header.sheet.name
    repeated = pd.Index(header.names).duplicated()
    if repeated.any():
        raise Refusal(f"{name} has two columns headed {header.names[repeated.argmax()]!r}")
    columns, _ = columns_of_text(header.sheet, header.line + 1, len(header.names))
    columns, footer = split_off_footer(columns)
    if not len(columns[0]):
        raise Refusal(f"{name} holds no matrix: it has a header but no numbers under it")
    return pa.table(columns, header.names).to_pandas(), footer


def _as_matrix(labels: pd.Series, runs: pd.Series, numbers: np.ndarray, where: str) -> pd.DataFrame:
    """Labels × runs, each in order of appearance. A zero gives way to any quantity in the pair's other records."""
    lacks_run = (runs == "").to_numpy(bool)
    if lacks_run.any():
        raise Refusal(f"{where}: record {lacks_run.argmax() + 1} has no {runs.name}")
    rows, row_labels = pd.factorize(labels)
    columns, run_labels = pd.factorize(runs)
    if len(row_labels) * len(run_labels) > MOST_CELLS:
        raise Refusal(f"{where} spans {len(row_labels):,} × {len(run_labels):,}, past the limit of {MOST_CELLS:,}")

    values = np.full((len(row_labels), len(run_labels)), np.nan)
    zeros = numbers == 0
    measured = ~np.isnan(numbers) & ~zeros
    values[rows[zeros], columns[zeros]] = 0
    values[rows[measured], columns[measured]] = numbers[measured]
    contradicted = measured & (values[rows, columns] != numbers)
    if contradicted.any():
        record = contradicted.argmax()
        raise Refusal(
            f"{where} has different values for {labels.iloc[record]!r} in the run {runs.iloc[record]!r}; "
            "if the run has several channels, give each its own run name"
        )
    return pd.DataFrame(values, pd.Index(row_labels, object, name=labels.name), pd.Index(run_labels, object))


def _own_columns(records: pd.DataFrame, end: str, pattern: str) -> pd.DataFrame:
    """A row for each label in the column `end`, with the columns that fit the pattern and that the label determines."""
    headings = [heading for heading in records if heading != end and re.fullmatch(pattern, folded(heading))]
    values_per_label = records.groupby(end)[headings].nunique().max()
    determined = [heading for heading in headings if values_per_label[heading] == 1]
    return records[[end, *determined]].drop_duplicates(end)


def _absent_records(records: pd.DataFrame, of_labels: pd.DataFrame, of_runs: pd.DataFrame) -> pd.DataFrame:
    """A record for each pair that has none, as a tool lists only what it found. What was never measured is blank."""
    ends = [of_labels.columns[0], of_runs.columns[0]]
    every_pair = of_labels.merge(of_runs, how="cross")
    is_listed = pd.MultiIndex.from_frame(every_pair[ends]).isin(pd.MultiIndex.from_frame(records[ends]))
    return every_pair[~is_listed].reindex(columns=records.columns, fill_value="")
