import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill import Refusal
from genefill.data.file import File
from genefill.data.formats import sheet
from genefill.data.formats.reading import read

CLEAN = "gene,s1,s2,s3\nNA,1.5,,-2\n007,0.25,3,4\nSEPT1,5,6.5,\n=A1,7,8,9\n=A1,1,2,3.5\n"
FRAME = pd.DataFrame(
    [[1.5, np.nan, -2], [0.25, 3, 4], [5, 6.5, np.nan], [7, 8, 9], [1, 2, 3.5]],
    ["NA", "007", "SEPT1", "=A1", "=A1"],
    ["s1", "s2", "s3"],
)


def saved(text, name="m.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "CRLF and a byte-order mark": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and comments": "Scores, March 2024\n\n# by hand\n" + CLEAN + "# the end\n",
    "padded title": "Scores,,,\n,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n007", "\n\n,,,\n007") + "\n\n",
    "trailing separators": each_line(lambda line: line + ","),
    "padded cells": CLEAN.replace(",", " , "),
    "quoted cells": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "R's header": CLEAN.removeprefix("gene,"),
    "R's spaces": CLEAN.removeprefix("gene,").replace(",,", ",NA,").replace(",\n", ",NA\n").replace(",", " "),
    "words for missing": CLEAN.replace(",,", ",#N/A,").replace(",\n", ",nUll\n"),
    "annotation columns": each_line(lambda line: line.replace(",", ',"a kinase, perhaps",', 1) + ",note"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_ways_of_saving_give_the_same_matrix(name):
    pd.testing.assert_frame_equal(
        read(saved(VARIANTS[name])).frame, FRAME, check_names=False, check_index_type=False, check_column_type=False
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("6.5", "n.d."), "row 'SEPT1', column 's2': 'n.d.'.*--missing"),
        (CLEAN.replace("6.5", "inf"), "row 'SEPT1', column 's2': 'inf'"),
        (CLEAN.replace("7,8,9", "7,8"), "line 5 .* has 3 cells, not 4"),
        ("g\ta\tb\nx\t1,234\t2\ny\t3\t5,678\n", "thousands mark"),
        ("a,b,score\nx,y,1\nx,z,2\nx,y,3\n", "the pair x, y twice"),
        ("a,b,score,p\nx,y,1,0.1\nx,z,2,0.1\nx,w,3,0.2\ny,z,1,0.3\n", "score, p; name the scores with --layer"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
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
    assert (list(frame), frame.isna().sum().tolist()) == (["s1", "s2"], [1, 2])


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
    values = dataset.values[np.ix_(*[dataset.rows.argsort()] * 2)]
    np.testing.assert_array_equal(values[np.triu_indices(4, 1)], [1, 2, 3, 4, np.nan, 6])


def test_reciprocal_crosses_are_two_measurements():
    dataset = File(saved("a,b,1\nb,a,2\na,c,3\nc,b,4\n")).load()
    assert (dataset.kind, dataset.symmetric, dataset.observed.sum()) == ("interactions", False, 4)


def test_a_numeric_column_beside_a_map_is_not_taken_for_a_gene():
    with pytest.raises(Refusal, match="but for the column 'fitness'"):
        File(saved(",fitness,a,b,c\na,0.9,,1,2\nb,0.8,1,,3\nc,0.7,2,3,\n")).load()


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(sheet, "MOST_CELLS", 1000)
    with pytest.raises(Refusal, match="past the limit of 1,000 cells"):
        read(saved(gzip.compress(CLEAN.encode() * 100), "m.csv.gz"))


def test_times_split_samples_into_series():
    path = saved("Time,g1,g2\n0,1.5,2\n10,2,3.5\n20,1,1\n\n0,3,2\n10,4,1\n")
    assert File(path, time="Time").load().series.tolist() == [0, 0, 0, 1, 1]


def test_formats_of_one_matrix_agree(real_data):
    def values(name):
        dataset = File(real_data / name, kind="counts" if "formats" in name else None).load()
        frame = pd.DataFrame(dataset.values.toarray() if dataset.kind == "counts" else dataset.values, dataset.rows)
        return frame.set_axis(dataset.columns, axis=1).sort_index().sort_index(axis=1).to_numpy()

    for pair in (
        ("emap/gi2005.rda", "converted/esp.tsv.gz"),
        ("emap/CRISPRa_K562_emap_gene.cdt", "emap/CRISPRa_K562_emap_gene.txt"),
        ("formats/10x_v2_dir", "formats/10x_legacy.h5"),
        ("formats/10x_v3_dir", "formats/10x_v3.h5"),
        ("formats/cells_in_rows.csv", "formats/cells_in_rows.tsv"),
    ):
        np.testing.assert_allclose(*map(values, pair), atol=1e-5)


def test_every_sample_of_a_format_reads_or_is_refused_with_its_cause(real_data):
    refused = {}
    for path in (real_data / "formats").iterdir():
        try:
            File(path).load()
        except Refusal as refusal:
            refused[path.name] = str(refusal)
    causes = {
        "10x_legacy_multiple_genomes.h5": "--layer",
        "anndata_v0.11.4.h5ad": "no X",
        "pbmc68k_reduced_legacy.h5ad": "negative",
    }
    assert {name: causes.get(name, "?") in said for name, said in refused.items()} == dict.fromkeys(causes, True)
