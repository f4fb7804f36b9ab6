import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill import Refusal
from genefill.io import delimited
from genefill.io.file import File
from genefill.io.reading import read

CLEAN = "gene,s1,s2,s3\nNA,1.5,,-2\n007,0.25,3,4\nSEPT1,5,6.5,\n=A1,7,8,9\n=A1,1,2,3.5\n"
FRAME = pd.DataFrame(
    [[1.5, np.nan, -2], [0.25, 3, 4], [5, 6.5, np.nan], [7, 8, 9], [1, 2, 3.5]],
    index=["NA", "007", "SEPT1", "=A1", "=A1"],
    columns=["s1", "s2", "s3"],
)


def saved(contents, name="m.csv"):
    if isinstance(contents, str):
        contents = contents.encode()
    path = Path(name)
    path.write_bytes(contents)
    return path


def each_line(change):
    """The clean file with a change made to each of its lines."""
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "CRLF and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "trailing tabs stripped": each_line(lambda line: line.replace(",", "\t").rstrip()),
    "title and comments": "Scores, March 2024\n\n# by hand\n" + CLEAN + "# the end\n",
    "padded title": "Scores,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n007", "\n\n,,,\n007") + "\n\n",
    "trailing separators": each_line(lambda line: line + ","),
    "trailing separators below the header": each_line(lambda line: line + ",").replace("s3,", "s3"),
    "a row of units": CLEAN.replace("\nNA", "\nunit,mg,mg,mg\nNA"),
    "a row of groups": "group,wt,wt,ko\n" + CLEAN,
    "a footnote": CLEAN + "\nMeasured in March\n",
    "an empty margin": each_line(lambda line: "," + line),
    "numeric and inf-like annotations": each_line(lambda line: line.replace(",", ",17,INF2,", 1)).replace(
        "17,INF2", "entrez,name", 1
    ),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted cells": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "R's header": CLEAN.removeprefix("gene,"),
    "R's spaces": CLEAN.removeprefix("gene,").replace(",,", ",NA,").replace(",\n", ",NA\n").replace(",", " "),
    "words for missing": CLEAN.replace(",,", ",#N/A,").replace(",\n", ",nUll\n"),
    "annotation columns": each_line(lambda line: line.replace(",", ',"a kinase, perhaps",', 1) + ",note"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_ways_of_saving_give_the_same_matrix(name):
    frame = read(saved(VARIANTS[name])).frame
    pd.testing.assert_frame_equal(frame, FRAME, check_names=False, check_index_type=False, check_column_type=False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("6.5", "n.d."), "row 'SEPT1', column 's2': 'n.d.'.*--missing"),
        (CLEAN.replace("6.5", "inf"), "row 'SEPT1', column 's2': 'inf'"),
        (CLEAN.replace("7,8,9", "7,8"), "line 5 .* has 3 cells, not 4"),
        ("g\ta\tb\nx\t1,234\t2\ny\t3\t5,678\n", "thousands mark"),
        ("a,b,score\nx,y,1\nx,z,2\nx,y,3\n", "the pair x, y twice"),
        (
            "a,b,first,second\nx,y,1,0.1\nx,z,2,0.1\nx,w,3,0.2\ny,z,1,0.3\n",
            "first, second; name the scores with --layer",
        ),
        (CLEAN + "Total,1,2,3\n", "'Total', sums up"),
        (bytes(range(256)) * 4, "is not text"),
        ("", "holds no matrix"),
        ("gene,s1,s2\n", "holds no matrix"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_the_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        read(saved(text))


def test_flags_settle_what_marks_a_hole_and_what_is_an_annotation():
    path = saved(CLEAN.replace("6.5", "n.d.").replace("0.25", "-999.0"))
    frame = read(path, missing=("n.d.", "-999"), annotations=("s3",)).frame
    assert list(frame.columns) == ["s1", "s2"]
    assert frame.isna().sum().tolist() == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c,d\na,,1,2,3\nb,,,4,\nc,,,,6\nd,,,,\n",
        ",a,b,c,d\na,NA\nb,1,NA\nc,2,4,NA\nd,3,NA,6,NA\n",
        ",d,b,c,a\na,3,1,2,\nb,,,4,1\nc,6,4,,2\nd,,,6,3\n",
        "one,other,S\na,b,1\nc,a,2\na,d,3\nb,c,4\nc,d,6\nd,c,6\n",
        "a\tb\t1\na\tc\t2\na\td\t3\nb\tc\t4\nb\td\t\nc\td\t6\n",
    ],
)
def test_a_symmetric_map_in_any_layout(text):
    dataset = File(saved(text)).load()
    assert dataset.symmetric
    alphabetical = dataset.rows.argsort()
    values = dataset.values[np.ix_(alphabetical, alphabetical)]
    np.testing.assert_array_equal(values[np.triu_indices(4, 1)], [1, 2, 3, 4, np.nan, 6])


def test_reciprocal_crosses_are_two_measurements():
    dataset = File(saved("a,b,1\nb,a,2\na,c,3\nc,a,4\nc,b,4\n")).load()
    assert dataset.kind == "interactions"
    assert not dataset.symmetric
    assert dataset.observed.sum() == 5


@pytest.mark.parametrize(
    ("text", "rows", "columns"),
    [
        ("g,0,10,0,10\nx,1.5,2.5,,1\ny,3.5,,1.5,2\n", ["x", "y"], ["0", "10", "0", "10"]),
        ("Entrez,a,b\n7,1.5,2\n7,3,4\n5,1,1\n5,2,2\n", ["7", "7", "5", "5"], ["a", "b"]),
        ("gene,a,b\nAID,1,2\nx,3,4\n", ["AID", "x"], ["a", "b"]),
        ("Actb,Cd4,Gapdh\n31,0,5\n12,2,0\n47,0,0\n", [0, 1, 2], ["Actb", "Cd4", "Gapdh"]),
        ("x,1.5,2.5,0.5\ny,3.5,,1\n", ["x", "y"], [0, 1, 2]),
        ("set,gene,a,b\np,x,1,2\np,y,3,4\nq,z,1,2\nq,w,3,4\n", ["p", "p", "q", "q"], ["a", "b"]),
        (",a,b,score\n0,q1,x,1.5\n1,q1,y,2\n2,q2,x,3\n", ["q1", "q2"], ["x", "y"]),
        ("orfA,nameA,orfB,nameB,S\nY1,a,Y2,b,1\nY1,a,Y3,c,2\nY2,b,Y3,c,3\n", ["Y1", "Y2", "Y3"], ["Y1", "Y2", "Y3"]),
        ("gene,time,value\nx,0.5,1\nx,1,2\ny,0.5,3\ny,1,\n", ["x", "y"], ["0.5", "1"]),
        (",a,b,c\na,-,-,-\nb,1,-,-\nc,2,3,-\n", ["a", "b", "c"], ["a", "b", "c"]),
    ],
)
def test_labels_are_told_from_data(text, rows, columns):
    frame = read(saved(text), missing=("-",)).frame
    assert list(frame.index) == rows
    assert list(frame.columns) == columns


def test_typed_tables_keep_annotations_out_of_the_matrix():
    frame = FRAME.reset_index(names="gene").assign(plate=[1, 1, 2, 2, 2])
    frame.insert(1, "entrez_id", range(5))
    frame.to_parquet("m.parquet")
    assert list(read(Path("m.parquet"), annotations=("plate",)).frame.columns) == ["s1", "s2", "s3"]

    frame.assign(s2=["1", "2", "n.d.", "4", "5"]).to_parquet("m.parquet")
    with pytest.raises(Refusal, match=r"'s2' is stored as text \('n.d.'\)"):
        read(Path("m.parquet"))


def test_an_error_in_a_workbook_is_named():
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["gene", "a", "b"], ["x", 1.5, "#N/A"], ["y", 2, 3], ["z", "#DIV/0!", 4]):
        book.active.append(row)
    book.save("m.xlsx")
    with pytest.raises(Refusal, match="row 'z', column 'a': '#DIV/0!'"):
        read(Path("m.xlsx"))
    assert read(Path("m.xlsx"), missing=("#DIV/0!",)).frame.isna().sum().tolist() == [1, 1]


def test_a_numeric_column_beside_a_map_is_not_taken_for_a_gene():
    with pytest.raises(Refusal, match=r"'fitness' \(beside a symmetric map\)"):
        File(saved(",fitness,a,b,c\na,0.9,,1,2\nb,0.8,1,,3\nc,0.7,2,3,\n")).load()


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(delimited, "MOST_CELLS", 1000)
    with pytest.raises(Refusal, match="past the limit of 1,000 cells"):
        read(saved(gzip.compress(CLEAN.encode() * 100), "m.csv.gz"))


def test_times_split_samples_into_series():
    path = saved("Time,g1,g2\n0,1.5,2\n10,2,3.5\n20,1,1\n\n0,3,2\n10,4,1\n")
    assert File(path, time="Time").load().series.tolist() == [0, 0, 0, 1, 1]


def sorted_values(path):
    """A sample file's matrix with both axes in order of their labels. Those in formats/ are all counts."""
    kind = "counts" if path.parent.name == "formats" else None
    dataset = File(path, kind=kind).load()
    values = dataset.values.toarray() if dataset.kind == "counts" else dataset.values
    frame = pd.DataFrame(values, dataset.rows, dataset.columns)
    return frame.sort_index().sort_index(axis=1).to_numpy()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("emap/gi2005.rda", "converted/esp.tsv.gz"),
        ("emap/CRISPRa_K562_emap_gene.cdt", "emap/CRISPRa_K562_emap_gene.txt"),
        ("formats/10x_v2_dir", "formats/10x_legacy.h5"),
        ("formats/10x_v3_dir", "formats/10x_v3.h5"),
        ("formats/cells_in_rows.csv", "formats/cells_in_rows.tsv"),
    ],
)
def test_formats_of_one_matrix_agree(real_data, first, second):
    np.testing.assert_allclose(sorted_values(real_data / first), sorted_values(real_data / second), atol=1e-5)


def test_every_sample_of_a_format_reads_or_is_refused_with_its_cause(real_data):
    refusals = {}
    for path in (real_data / "formats").iterdir():
        try:
            File(path).load()
        except Refusal as refusal:
            refusals[path.name] = str(refusal)

    causes = {
        "10x_legacy_multiple_genomes.h5": "--layer",
        "anndata_v0.11.4.h5ad": "no X",
        "pbmc68k_reduced_legacy.h5ad": "negative",
    }
    assert refusals.keys() == causes.keys()
    for name, cause in causes.items():
        assert cause in refusals[name]
