"""The table of known text formats, which is consulted before any guessing."""

from collections.abc import Callable
from typing import NamedTuple

from genefill.io.formats import gct, geo, sga, treeview
from genefill.io.formats.diann import DIANN_MATRIX, DIANN_REPORT
from genefill.io.formats.fragpipe import FRAGPIPE, TMT_INTEGRATOR
from genefill.io.formats.maxquant import MAXQUANT
from genefill.io.formats.perseus import PERSEUS
from genefill.io.formats.proteome_discoverer import PROTEOME_DISCOVERER
from genefill.io.formats.spectronaut import SPECTRONAUT_PIVOT, SPECTRONAUT_REPORT
from genefill.io.read_options import ReadOptions
from genefill.io.sheet import Sheet
from genefill.io.table import Table


class Format(NamedTuple):
    """`recognises` looks only at a sheet's first rows, and says yes only to the format's signature."""

    recognises: Callable[[Sheet], bool]
    read: Callable[[Sheet, ReadOptions], Table]


PROTEIN_MATRICES = (SPECTRONAUT_PIVOT, TMT_INTEGRATOR, FRAGPIPE, MAXQUANT, PROTEOME_DISCOVERER, DIANN_MATRIX)
"""The formats that their headings alone show, so that they are known in Parquet and R's files too."""

FORMATS: tuple[Format, ...] = (
    Format(geo.recognises, geo.read),
    Format(gct.recognises, gct.read),
    Format(treeview.recognises, treeview.read),
    Format(sga.recognises, sga.read),
    Format(PERSEUS.recognises, PERSEUS.read),
    Format(SPECTRONAUT_REPORT.recognises, SPECTRONAUT_REPORT.read),
    Format(DIANN_REPORT.recognises, DIANN_REPORT.read),
    *(Format(matrix.recognises, matrix.read) for matrix in PROTEIN_MATRICES),
)
"""The first that recognises a sheet reads it."""


def format_of(sheet: Sheet) -> Format | None:
    return next((known for known in FORMATS if known.recognises(sheet)), None)
