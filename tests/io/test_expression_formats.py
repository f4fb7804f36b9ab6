"""GEO's files, GCT and TreeView: each is built here from its specification, around one known matrix."""

import gzip
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

from genefill import Fit
from genefill.data.fit import filled
from genefill.io.completed import Completed
from genefill.io.destination import Destination, write_all
from genefill.io.file import File
from genefill.support.errors import Refusal

GENES = [f"YAL{number:03}W" for number in range(1, 9)]
SAMPLES = [f"GSM{number}" for number in range(1, 6)]
MATRIX = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 5)).round(3), GENES, SAMPLES)
MATRIX.iloc[1, 0] = MATRIX.iloc[4, 4] = np.nan
TIMES = ["0", "30", "60", "90", "120"]


def lines(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def body(before, after=lambda number: [], hole="", matrix=MATRIX):
    return [
        [*before(number, gene), *(hole if np.isnan(value) else str(value) for value in values), *after(number)]
        for number, (gene, values) in enumerate(matrix.iterrows())
    ]


def series_matrix(rows=None):
    quoted = [f'"{sample}"' for sample in SAMPLES]
    preamble = [["!Series_summary", f'"Part {part}, of a 5\' study"'] for part in range(70)]
    preamble += [[], ["!Sample_characteristics_ch1", *TIMES], ["!series_matrix_table_begin"], ['"ID_REF"', *quoted]]
    rows = body(lambda _, gene: [f'"{gene}"'], hole="null") if rows is None else rows
    return lines([*preamble, *rows, ["!series_matrix_table_end"]])


def soft(full=True):
    preamble = [["^DATABASE = Geo"], ["^DATASET = GDS1"], ['!dataset_description = "an open quote']]
    preamble += [["!subset_sample_id = GSM1,GSM2,3,4"]] * 70
    further = ["Gene title", "Gene ID", "GI", "Platform_SPOTID"] if full else []
    rows = body(
        lambda number, gene: [gene, f"NAM{number}"],
        lambda number: ['"open, kinase' if number == 2 else "kinase", str(850 + number), "6319", ""][: len(further)],
        hole="null",
    )
    header = ["ID_REF", "IDENTIFIER", *SAMPLES, *further]
    return lines([*preamble, ["!dataset_table_begin"], header, *rows, ["!dataset_table_end"]])


def gct_12():
    return lines([["#1.2"], ["8", "5"], ["Name", "Description", *SAMPLES], *body(lambda _, gene: [gene, "na"])])


def gct_13():
    headings = [["id", "entrez", "symbol", *SAMPLES], ["time", "na", "na", *TIMES], ["dose", "", "", *TIMES]]
    rows = body(lambda number, gene: [gene, str(850 + number), f"NAM{number}"], hole="NaN")
    return lines([["#1.3"], ["8", "5", "2", "2"], *headings, *rows])


def pcl():
    headings = [
        ["YORF", "NAME", "POSITION", "GWEIGHT", "GORDER", *SAMPLES],
        ["TIME", "", "", "", "", *TIMES],
        ["EWEIGHT", "", "", "", "", *"11111"],
    ]
    return lines([*headings, *body(lambda number, gene: [gene, f"NAM{number}", f"{number}500", "1", str(number)])])


def cdt():
    headings = [
        ["GID", "YORF", "NAME", "GWEIGHT", *SAMPLES],
        ["AID", "", "", "", *(f"ARRY{number}X" for number in (3, 1, 0, 4, 2))],
        ["EWEIGHT", "", "", "", *"11111"],
    ]
    return lines([*headings, *body(lambda number, gene: [f"GENE{7 - number}X", gene, f"NAM{number}", "1"])])


FILES = {
    "series_matrix.txt": series_matrix(),
    "GDS1.soft": soft(full=False),
    "GDS1_full.soft": soft(),
    "old.gct": gct_12(),
    "new.gct": gct_13(),
    "arrays.pcl": pcl(),
    "arrays.cdt": cdt(),
}


def saved(name, text):
    Path(name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return Path(name)


def matrix_in(path):
    dataset = File(Path(path)).load()
    return dataset.in_input_layout(dataset.values).rename_axis(index=None, columns=None)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_index_type=False, check_column_type=False)


def complete(cli, *arguments):
    status, said = cli("complete", *arguments, "--solver", "mean")
    assert status == 0, said
    return said


@pytest.mark.parametrize("compression", ["", ".gz"])
@pytest.mark.parametrize("name", FILES)
def test_only_the_matrix_is_read(name, compression):
    assert_same(matrix_in(saved(name + compression, FILES[name])), MATRIX)


def test_a_pcl_without_gene_weights_starts_where_the_arrays_weights_do():
    headings = [["UID", "NAME", "POSITION", *SAMPLES], ["EWEIGHT", "", "", *"11111"]]
    text = lines([*headings, *body(lambda number, gene: [gene, "", str(number)])])
    assert_same(matrix_in(saved("a.pcl", text)), MATRIX)


def test_a_map_in_a_cdt_is_labelled_by_the_column_that_its_header_uses():
    names = [f"NAM{number}" for number in range(5)]
    scores = MATRIX.to_numpy()[3:].round(1)
    square = pd.DataFrame(np.nan_to_num(scores + scores.T).round(1), names, names)
    rows = body(lambda number, name: [f"GENE{number}X", GENES[number], name, "1"], matrix=square)
    path = saved("map.cdt", lines([["GID", "ORF", "NAME", "GWEIGHT", *names], *rows]))
    assert File(path).load().symmetric
    assert_same(matrix_in(path), square)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", series_matrix(rows=[]), "table is empty"),
        ("a.txt", series_matrix().removesuffix("!series_matrix_table_end\n"), "cut short"),
        ("family.soft", "^DATABASE = GeoMiame\n^SAMPLE = GSM1\n!sample_table_begin\nID_REF\tVALUE\n", "series matrix"),
        ("a.gct", gct_12().replace("8\t5", "9\t5"), "8 rows of values, but its second line says 9"),
        ("a.gct", gct_13().replace("8\t5\t2", "8\t5\t1"), "6 columns of values, but its second line says 5"),
        ("a.gct", gct_12().replace("8\t5\n", ""), "doesn't count"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_file_is_refused_for_its_cause(name, text, cause):
    with pytest.raises(Refusal, match=cause):
        File(saved(name, text)).load()


@pytest.mark.parametrize("name", FILES)
def test_the_filled_file_differs_only_in_its_holes(cli, name):
    path = saved(name, FILES[name])
    complete(cli, name)

    def cells(text):
        return [[cell.strip('"') for cell in line.split("\t")] for line in text.splitlines()]

    before = cells(FILES[name])
    after = cells(path.with_stem(f"{path.stem}.filled").read_text())
    pairs = [pair for old, new in zip(before, after, strict=True) for pair in zip(old, new, strict=True)]
    changed = [(old, new) for old, new in pairs if old != new]
    assert len(changed) == 2
    assert all(old in ("", "null", "NaN") and np.isfinite(float(new)) for old, new in changed)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".h5ad", ".gct", ".pcl"])
@pytest.mark.parametrize("name", ["series_matrix.txt", "GDS1_full.soft", "new.gct", "arrays.pcl", "arrays.cdt"])
def test_a_conversion_reads_back_as_the_same_matrix(name, suffix):
    source = File(saved(name, FILES[name])).read()
    fit = Fit(estimate=np.full(source.dataset.shape, 0.25))
    destination = Destination.of(Path(f"out{suffix}"), Path(name), source)
    write_all(destination.writers(Completed(source, filled(source.dataset, fit), fit)))
    assert_same(matrix_in(destination.path), MATRIX.fillna(0.25))


def test_a_plain_table_says_which_annotations_it_leaves_out(cli):
    said = complete(cli, saved("a.gct", gct_13()), "-o", "plain.csv")
    assert "no place for the annotations entrez, time, dose" in said
    assert list(pd.read_csv("plain.csv")) == ["id", "symbol", *SAMPLES]


def test_an_anndata_keeps_the_annotations_of_both_axes(cli):
    complete(cli, saved("a.gct", gct_13()), "-o", "out.h5ad")
    data = anndata.read_h5ad("out.h5ad")
    assert (list(data.obs), list(data.var["time"])) == (["entrez", "symbol"], TIMES)


def test_a_cdt_takes_its_own_trees_along(cli):
    Path("a.gtr").write_text("NODE1X\tGENE0X\tGENE1X\t0.5\n")
    complete(cli, saved("a.cdt", cdt()))
    assert Path("a.filled.gtr").read_text() == Path("a.gtr").read_text()
    assert not Path("a.filled.atr").exists()
