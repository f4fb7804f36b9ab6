"""Reading other tools' exports, and the page of a fill: at a usual size, and at ten times that in each direction."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from benchmarks.families import DATASET_SEED, USUAL_FRACTION
from benchmarks.harness import Row, duration, once, time_in_process
from genefill.datasets.synthetic import names
from genefill.io.file import File

COLUMNS = ["what", "5,000 genes × 24 samples", "ten times the genes", "ten times the samples"]

SHAPES = ((5000, 24), (50_000, 24), (5000, 240))
WARM_UP_SHAPE = (200, 8)
"""A first, small round pays for the imports."""

PATH = Path("export.tsv")


def _intensities(genes: int, samples: int) -> pd.DataFrame:
    rng = np.random.default_rng(DATASET_SEED)
    values = np.exp(rng.normal(14, 2, (genes, 1)) + rng.normal(0, 0.5, (genes, samples))).round(2)
    values[rng.random(values.shape) < USUAL_FRACTION] = np.nan
    return pd.DataFrame(values, names("P", genes), names("S", samples))


def _write(columns: dict[str, object], above: str = "", below_header: str = "", footer: str = "") -> None:
    options = arrow_csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with PATH.open("wb") as file:
        file.write((above + "\t".join(columns) + "\n" + below_header).encode())
        arrow_csv.write_csv(pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False), file, options)
        file.write(footer.encode())


def _wide(labels: list[str], headings: list[str], matrix: pd.DataFrame, **other_lines: str) -> None:
    """Each of the `headings` is a family of columns, with {} for the sample's number."""
    columns: dict[str, object] = dict.fromkeys(labels, matrix.index)
    for heading in headings:
        columns |= {heading.format(number): cells for number, (_, cells) in enumerate(matrix.items(), 1)}
    _write(columns, **other_lines)


def _long(gene_headings: list[str], sample_heading: str, value_heading: str, matrix: pd.DataFrame) -> None:
    records = matrix.stack().dropna()
    genes = dict.fromkeys(gene_headings, records.index.get_level_values(0))
    _write({**genes, sample_heading: records.index.get_level_values(1), value_heading: records.to_numpy()})


def _perseus(matrix: pd.DataFrame) -> None:
    _wide(["Protein IDs"], ["S{}"], matrix, below_header="#!{Type}T" + "\tE" * matrix.shape[1] + "\n")


def _gct(matrix: pd.DataFrame) -> None:
    _wide(["Name", "Description"], ["S{}"], matrix, above="#1.2\n{}\t{}\n".format(*matrix.shape))


def _geo(matrix: pd.DataFrame) -> None:
    above = '!Series_title\t"Generated"\n!series_matrix_table_begin\n'
    _wide(["ID_REF"], ["GSM{}"], matrix, above=above, footer="!series_matrix_table_end\n")


def _treeview(matrix: pd.DataFrame) -> None:
    weights = "EWEIGHT\t\t" + "\t1" * matrix.shape[1] + "\n"
    _write({"UID": matrix.index, "NAME": matrix.index, "GWEIGHT": 1, **matrix}, below_header=weights)


WRITERS: dict[str, Callable[[pd.DataFrame], None]] = {
    "a plain table": partial(_wide, ["gene"], ["S{}"]),
    "MaxQuant": partial(
        _wide, ["Protein IDs", "Gene names"], ["Peptides S{}", "Intensity S{}", "iBAQ S{}", "LFQ intensity S{}"]
    ),
    "FragPipe": partial(_wide, ["Protein", "Entry Name"], ["S{} Intensity", "S{} MaxLFQ Intensity"]),
    "DIA-NN's matrix": partial(_wide, ["Protein.Group", "Protein.Names"], ["S{}.raw"]),
    "DIA-NN's report": partial(_long, ["Protein.Group", "Precursor.Id"], "Run", "PG.MaxLFQ"),
    "Spectronaut's pivot": partial(_wide, ["PG.ProteinGroups"], ["[1] S{}.raw.PG.Quantity"]),
    "Spectronaut's long report": partial(_long, ["PG.ProteinGroups"], "R.FileName", "PG.Quantity"),
    "Proteome Discoverer": partial(_wide, ["Accession"], ["Abundance: F{}: Sample"]),
    "Perseus": _perseus,
    "SGA pairs": partial(_long, ["Query Strain ID"], "Array Strain ID", "Genetic interaction score"),
    "GEO": _geo,
    "GCT": _gct,
    "TreeView": _treeview,
}


def _time_reading(write: Callable[[pd.DataFrame], None], shape: tuple[int, int]) -> float:
    write(_intensities(*shape))
    seconds, source = once(File(PATH).read)
    assert sorted(source.dataset.shape) == sorted(shape)
    return seconds


def _time_page(shape: tuple[int, int]) -> float:
    """What `--report` adds to a trivial fill."""
    WRITERS["a plain table"](np.log2(_intensities(*shape)))
    fill = partial(time_in_process, "complete", PATH, "--solver", "mean", "--force")
    return fill("--report", "page.html") - fill()


def _row(what: str, time_at: Callable[[tuple[int, int]], float]) -> Row:
    time_at(WARM_UP_SHAPE)
    return [what, *(duration(time_at(shape)) for shape in SHAPES)]


def exports() -> Iterator[Row]:
    for name, write in WRITERS.items():
        yield _row(f"reading {name}", partial(_time_reading, write))


def fill_page() -> Iterator[Row]:
    yield _row("`complete --report`, the page alone", _time_page)


CASES = {case.__name__: case for case in (exports, fill_page)}
