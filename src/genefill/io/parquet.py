"""Parquet files."""

import json
from pathlib import Path

from genefill.io.opening import require_room_for_cells
from genefill.io.read_options import ReadOptions
from genefill.io.table import Table
from genefill.io.typed_frame import from_frame

ANNOTATIONS_KEY = b"genefill.annotations"
"""The entry of the metadata in which a file that genefill wrote lists the columns that aren't its matrix's."""


def read_parquet(path: Path, options: ReadOptions) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    require_room_for_cells(path, file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    # pandas records an index of labels by its column's name, and a mere numbering of the rows as a range.
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    has_labels_in_index = any(isinstance(index, str) for index in indexes)
    frame = table.to_pandas(ignore_metadata=not has_labels_in_index)
    listed = json.loads((table.schema.metadata or {}).get(ANNOTATIONS_KEY, "[]"))
    annotations = (*options.annotations, *(name for name in listed if name in frame.columns))
    return from_frame(frame, str(path), options._replace(annotations=annotations))
