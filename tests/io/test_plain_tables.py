"""Wide tables in no known format: which columns are samples, where the labels are, and how the text is written."""

import datetime
import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from genefill import Refusal
from genefill.cli.parser import build_parser, with_values_attached
from genefill.io.file import File
from genefill.io.reading import read
from genefill.io.sheet import open_sheet
from genefill.io.strays import refuse_strays

GENES = [f"YAL{number:03}W" for number in range(20)]
SAMPLES = ["wt 1", "wt 2", "wt 3", "ko 1", "ko 2", "ko 3"]
RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(RANDOM.normal(size=(20, 6)).round(3), pd.Index(GENES, name="gene"), SAMPLES)
CLEAN = CLEAN.mask(RANDOM.random(CLEAN.shape) < 0.2)
HALF = np.triu(RANDOM.normal(size=(20, 20)).round(3), 1)
MAP = pd.DataFrame(HALF + HALF.T, CLEAN.index, GENES)
OTHER = RANDOM.random(20).round(4)


def saved(contents, name="m.tsv", **options):
    if isinstance(contents, pd.DataFrame):
        contents = contents.to_csv(sep="\t", **options)
    path = Path(name)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def assert_same(frame, expected):
    assert list(frame.index) == list(expected.index)
    assert list(frame.columns) == list(expected.columns)
    np.testing.assert_array_equal(frame, expected)


def as_advised(path):
    """The refusal of a file, and its table when read with the flags that this advises, pasted as they are."""
    with pytest.raises(Refusal) as caught:
        read(path)
    advice = re.search(r"(--.*?) \(dataset\.", str(caught.value))[1].split(" or ")[0]
    said = build_parser().parse_args(with_values_attached(["complete", str(path), *shlex.split(advice)]))
    return str(caught.value), read(path, said.layer, tuple(said.missing), tuple(said.annotation_column), said.columns)


def test_a_pattern_picks_the_samples_and_the_others_stay_in_place():
    table = read(saved(CLEAN.assign(word="kinase", weight=OTHER)), columns="w*")
    assert list(table.frame.columns) == ["wt 1", "wt 2", "wt 3", "weight"]
    assert {place: cells.name for place, cells in table.beside.items()} == {
        0: "gene",
        4: "ko 1",
        5: "ko 2",
        6: "ko 3",
        7: "word",
    }


@pytest.mark.parametrize(
    "strays",
    [
        {"P.Value": OTHER},
        {"-log10 p-value": OTHER, "Gene length": range(20), "Score": OTHER},
        {"logFC": OTHER, "AveExpr": OTHER, "t": OTHER, "P.Value": OTHER, "adj.P.Val": OTHER, "B": OTHER},
        {"baseMean": OTHER, "log2FoldChange": OTHER, "lfcSE": OTHER, "geneLength": range(20)},
        {"p": OTHER, "Rank": range(20, 0, -1)},
        {"all": CLEAN.mean(axis=1).round(4)},
        {"SD": CLEAN.std(axis=1).round(4)},
        {"it's  mixed": [*range(14), *"abcdef"]},
    ],
)
def test_one_refusal_names_all_that_is_amiss_and_its_flags_settle_it(strays):
    frame = CLEAN.astype(object).assign(**strays)
    frame["wt 2"] = frame["wt 2"].fillna("n. d.")
    frame["ko 3"] = frame["ko 3"].fillna("-Inf")
    message, table = as_advised(saved(frame))
    assert all(repr(heading) in message for heading in [*strays, "wt 2", "ko 3"])
    assert_same(table.frame, CLEAN)


def test_many_strays_are_settled_by_a_pattern_and_typed_tables_are_checked_too():
    samples = CLEAN.add_prefix("Area ")
    samples.assign(pvalue=OTHER, padj=OTHER, baseMean=OTHER, stat=OTHER).to_parquet("m.parquet")
    message, table = as_advised(Path("m.parquet"))
    assert "--columns 'Area *'" in message
    assert_same(table.frame, samples)


def test_all_columns_beside_a_map_are_named():
    extra = {f"plate {number}": OTHER for number in range(7)}
    _, table = as_advised(saved(MAP.assign(**extra)))
    assert_same(table.frame, MAP)


@pytest.mark.parametrize(
    "headings",
    [
        ["MAX", "MIN", "SD", "FC", "PEP", "RANK"],
        ["A", "B", "T", "F", "P", "Q"],
        [f"{name} score" for name in SAMPLES],
        [f"logFC_{name}" for name in SAMPLES],
        ["root length", "leaf length", "Total RNA", "median nerve", "start", "end"],
    ],
)
def test_a_clean_table_is_not_refused_for_its_headings(headings):
    frame = CLEAN.set_axis(headings, axis=1)
    assert_same(read(saved(frame)).frame, frame)


@pytest.mark.parametrize("place", range(7))
@pytest.mark.parametrize("headings", [SAMPLES, [f"sample_{number}" for number in range(6)], list("uvwxyz")])
def test_labels_may_be_in_any_column(place, headings):
    expected = CLEAN.set_axis(headings, axis=1).sort_values(headings[0])
    frame = expected.copy()
    frame.insert(place, "gene", frame.index)
    assert_same(read(saved(frame, index=False)).frame, expected)


def test_labels_are_preferred_to_a_numbering_and_to_descriptions():
    frame = CLEAN.reset_index()
    frame.insert(0, "description", "a kinase")
    assert_same(read(saved(frame)).frame, CLEAN)


def test_numeric_labels_may_be_last_and_notes_may_stand_among_the_samples():
    expected = CLEAN.set_axis(list("uvwxyz"), axis=1).set_axis([str(7000 + number) for number in range(20)])
    assert_same(read(saved(expected.assign(ID=expected.index), index=False)).frame, expected)
    frame = expected.copy()
    frame.insert(1, "remark", GENES)
    assert_same(read(saved(frame, index_label="gene")).frame, expected)


def test_a_map_may_have_its_headings_in_another_case():
    source = File(saved(MAP.rename(columns=str.lower).iloc[:, ::-1])).read()
    assert source.dataset.symmetric
    np.testing.assert_array_equal(source.dataset.values, MAP)
    assert source.table.frame.columns[0] == "yal019w"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("m.xlsx")
    return Path("m.xlsx")


def rows_of(frame):
    return [["gene", *frame.columns], *map(list, frame.fillna(0).itertuples())]


def test_a_small_sheet_could_be_meant_too_and_the_one_read_is_named():
    path = workbook(**{"Small one": rows_of(CLEAN.iloc[:4]), "Map": rows_of(MAP), "Legend": [["made in", 2024]]})
    message, table = as_advised(path)
    assert "--layer Map" in message
    assert table.frame.shape == (4, 6)
    assert "the matrix is on the sheet 'Map'" in File(path, layer="Map").read().notes


def test_labels_that_became_dates_are_named():
    rows = rows_of(CLEAN)
    rows[3][0] = datetime.date(2023, 9, 2)
    assert "2023-09-02 (row 3 of the matrix)" in read(workbook(Data=rows)).notes[0]
    assert "1-Mar (column 2 of the matrix)" in read(saved(CLEAN.rename(index={GENES[1]: "1-Mar"}).T)).notes[0]
    assert not read(saved(CLEAN.rename(index={GENES[0]: "Oct-4", GENES[1]: "Sep2"}))).notes
    assert not read(saved(CLEAN.set_axis([f"2024-03-0{day}" for day in range(1, 7)], axis=1))).notes


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "5µM", "Müller ±2°"])
@pytest.mark.parametrize("rows_above", [1, 10_000])
def test_one_accent_is_read_wherever_it_is(encoding, name, rows_above):
    text = "gene\ta\tb\n" + "x\t1.5\t2.5\n" * rows_above + f"{name}\t3\t4\n"
    path = saved(gzip.compress(text.encode(encoding)), "m.tsv.gz")
    assert read(path).frame.index[-1] == name
    assert open_sheet(path).parse_with_arrow(1, 3, numeric={1, 2}).column(0)[-1].as_py() == name


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234.5", "1,000,000", "-12.25", "2,000"],
        ["1.234,5", "1.000.000", "-12,25", "2.000"],
        ["1 234,5", "1\u00a0000\u00a0000", "-12,25", "2 000"],
        ["1'234.5", "1'000'000", "-12.25", "2000"],
        ["1,234.50", "1,000,000.00", "(12.25)", "2,000.00"],
    ],
)
def test_thousands_marks_and_brackets(cells):
    frame = read(saved("gene\ta\tb\nx\t{}\t{}\ny\t{}\t{}\n".format(*cells))).frame
    np.testing.assert_array_equal(frame, [[1234.5, 1e6], [-12.25, 2000]])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("x\t1,234.5\t1,5\ny\t1\t2\n", "'1,5' has for a decimal mark"),
        ("x\t1,234\t0.567\ny\t1\t2\n", "decimal comma or a thousands mark"),
        ("x\t1.180\t980\ny\t2.345\t12\n", "'1.180' stands among whole numbers"),
        ("x\t(1.5)\t-2\ny\t1\t2\n", "in brackets where other cells have a minus sign"),
        ("x\t5\t2\ny\t1\t2\nz\t3\n", "line 4 .* cut short"),
        ("v\t4\t5\nx\t\t2\ny\t1\nw\t1\t2\nz\t3", "line 6 .* cut short"),
        ("x\t1\ny\t1\t\nw\t\t2\nz\t3\t4\n", "line 2 .* has 2 cells, not 3"),
        ("x\t1\ny\t1\tNA\nw\t1\t2\nz\t3\t4\n", "line 2 .* has 2 cells, not 3"),
    ],
)
def test_what_is_not_plain_is_refused_for_its_cause(body, cause):
    with pytest.raises(Refusal, match=cause):
        read(saved("gene\ta\tb\n" + body))


@pytest.mark.parametrize("rows_with_last_value", [0, 3, 15])
def test_rows_may_have_lost_their_trailing_tabs(rows_with_last_value):
    frame = CLEAN.copy()
    frame.iloc[: 20 - rows_with_last_value, -1] = np.nan
    frame.iloc[1] = np.nan
    table = read(saved(re.sub("\t+\n", "\n", frame.to_csv(sep="\t"))))
    assert_same(table.frame, frame)
    assert "trailing tabs" in table.notes[0]


@pytest.mark.parametrize("place", [0, 6])
def test_lists_within_cells_leave_commas_the_separator(place):
    listing = CLEAN.copy()
    listing.insert(place, "ids", [f"{number};2;3;4;5;6;7;8" for number in range(20)])
    assert_same(read(saved(listing.to_csv(), "m.csv")).frame, CLEAN)


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_title_with_commas_leaves_semicolons_the_separator(decimal):
    text = "Yeast, a, b, c, d, e, f\n" + CLEAN.fillna(0.5).to_csv(sep=";", decimal=decimal)
    assert_same(read(saved(text, "m.csv")).frame, CLEAN.fillna(0.5))


def test_filtered_marks_a_hole_but_may_name_a_sample():
    table = read(saved(CLEAN, na_rep="Filtered"))
    assert_same(table.frame, CLEAN)
    assert "cells that say 'Filtered' were read as holes" in table.notes
    named = CLEAN.rename(columns={"wt 1": "Filtered"})
    assert_same(read(saved(named)).frame, named)


def test_a_gene_called_stat_and_a_fraction_called_total_are_fitted():
    named = (CLEAN + 10).rename(columns={"wt 2": "STAT", "ko 3": "Total"}).round(3)
    assert_same(read(saved(named)).frame, named)
    with pytest.raises(Refusal, match="'Total' \\(totals"):
        read(saved(named.assign(Total=named.iloc[:, :3].sum(axis=1))))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_missing_values_of_r_raise_no_warning():
    r_na = np.array(0x7FF00000000007A2, np.uint64).view(float)
    frame = pd.DataFrame(np.where(CLEAN.isna(), r_na, CLEAN), GENES, SAMPLES)
    assert refuse_strays(frame, "m.rda", {}, []) is None


@pytest.mark.parametrize("heading", ["stat", "-10lgP", "#Unique", "N.Sequences"])
def test_a_tools_lone_statistic_is_no_sample(heading):
    with pytest.raises(Refusal, match="don't look like samples"):
        read(saved(CLEAN.assign(**{heading: OTHER})))
