"""Parquet files."""

import json
from pathlib import Path

from genefill.io.formats.diann import DIANN_REPORT
from genefill.io.formats.spectronaut import SPECTRONAUT_REPORT
from genefill.io.opening import require_room_for_cells
from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table
from genefill.io.typed_frame import from_frame
from genefill.support.errors import Refusal

ANNOTATIONS_KEY = b"genefill.annotations"
"""The entry of the metadata in which a file that genefill wrote lists the columns that aren't its matrix's."""


def read_parquet(path: Path, options: ReadOptions) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    _refuse_a_long_report(path, file.schema_arrow.names)
    require_room_for_cells(path, file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    # pandas records an index of labels by its column's name, and a mere numbering of the rows as a range.
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    has_labels_in_index = any(isinstance(index, str) for index in indexes)
    frame = table.to_pandas(ignore_metadata=not has_labels_in_index)
    listed = json.loads((table.schema.metadata or {}).get(ANNOTATIONS_KEY, "[]"))
    annotations = (*options.annotations, *(name for name in listed if name in frame.columns))
    return from_frame(frame, str(path), options._replace(annotations=annotations))


def _refuse_a_long_report(path: Path, headings: list[str]) -> None:
    """Its records would pass for a matrix's rows, and their retention times and charges for samples."""
    header_alone = Sheet(str(path), [headings], lambda: iter([headings]))
    for report in (DIANN_REPORT, SPECTRONAUT_REPORT):
        if report.recognises(header_alone):
            raise Refusal(
                f"{path} is {report.name}, which is read only as text; "
                "save it as TSV, or give the tool's matrix of proteins, such as report.pg_matrix.tsv"
            )
