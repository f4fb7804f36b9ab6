"""Parquet files."""

from pathlib import Path

from genefill.io.opening import require_room_for_cells
from genefill.io.table import Table
from genefill.io.typed_frame import from_frame


def read_parquet(path: Path, score: str | None, annotations: tuple[str, ...]) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    require_room_for_cells(path, file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    # pandas records an index of labels by its column's name, and a mere numbering of the rows as a range.
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    has_labels_in_index = any(isinstance(index, str) for index in indexes)
    frame = table.to_pandas(ignore_metadata=not has_labels_in_index)
    return from_frame(frame, str(path), score, annotations)
