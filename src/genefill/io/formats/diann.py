"""DIA-NN's matrices of protein groups, precursors and genes, and its long main report."""

import re

from genefill.io.formats.long_report import Level, LongFormat
from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import ToolHeader

_RUNS = ("run", "file name")

_PROTEIN_COLUMNS = "protein (group|ids|names)|genes|first protein description"
_PRECURSOR_COLUMNS = f"{_PROTEIN_COLUMNS}|proteotypic|(stripped|modified) sequence|precursor (charge|id|mz)"
_ANNOTATIONS = f"{_PRECURSOR_COLUMNS}|n (proteotypic )?sequences"

_RAW_FILE = ".+ (raw|d|mzml|wiff|dia)"
"""DIA-NN heads a run's column with the path of its file."""

_is_surely_a_file = re.compile(r".+\.(raw|mzml|wiff|dia)|.*[\\/].+\.d", re.I).fullmatch
"""With no folder before it, Bruker's ".d" could be R's spelling of a time in days."""


def _other_columns(header: ToolHeader) -> list[int]:
    return header.samples_among(header.places(f"(?!({_ANNOTATIONS})$).+"))


def _has_signature(header: ToolHeader) -> bool:
    if header.has("protein group") and header.has("protein names", "protein ids", "first protein description"):
        return True
    if not header.has("genes"):
        return False
    # A matrix of genes has little else to show for itself than its runs' files.
    return header.has("n proteotypic sequences") or any(map(_is_surely_a_file, header.names))


def _layout(header: ToolHeader) -> Layout:
    """Where most columns are headed by files, any other was added later. Else the user has renamed the runs."""
    runs = _other_columns(header)
    files = header.places(_RAW_FILE)
    if len(files) > len(runs) / 2:
        runs = files
    return Layout("a DIA-NN matrix", ("precursor id", "protein group", "genes"), [runs])


def _has_report_signature(header: ToolHeader) -> bool:
    return header.has(*_RUNS) and header.has("precursor id", "pg maxlfq", "precursor quantity", "genes maxlfq")


DIANN_MATRIX = WideFormat(_has_signature, _layout)

DIANN_REPORT = LongFormat(
    "DIA-NN's report",
    _has_report_signature,
    runs=_RUNS,
    run_columns="file name|run index",
    levels=(
        Level(
            ("protein group",),
            ("pg maxlfq", "pg normalised", "pg quantity"),
            f"{_PROTEIN_COLUMNS}|(global|lib) pg q value",
        ),
        Level(("genes",), ("genes maxlfq", "genes maxlfq unique", "genes normalised", "genes quantity"), "genes"),
        Level(("precursor id",), ("precursor normalised", "precursor quantity", "ms1 area"), _PRECURSOR_COLUMNS),
    ),
    proteins=("protein group",),
    decoy_flag="decoy",
)
