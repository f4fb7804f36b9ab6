"""The tables of the proteomics tools: what is taken as the matrix, what as a hole, and what is written back."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill.io.file import File
from genefill.io.reading import read
from genefill.support.errors import Refusal

SAMPLES = ["A1", "A2", "A3", "B1", "B2", "B3"]
PROTEINS = [f"P{number:05}" for number in range(30)]


def _intensities():
    random = np.random.default_rng(0)
    logs = random.normal(22, 2, (len(PROTEINS), 1)) + random.normal(0, 0.2, (len(PROTEINS), len(SAMPLES)))
    values = np.round(2**logs)
    for row in range(0, len(PROTEINS), 2):
        values[row, row // 2 % len(SAMPLES)] = np.nan
    return values


VALUES = _intensities()
HOLES = np.isnan(VALUES)
OTHER = np.full(VALUES.shape, 7.0)


def family(heading, values=VALUES, hole="0"):
    """Columns of text, headed by a pattern in which {} is the sample."""
    return {
        heading.format(sample): [hole if np.isnan(value) else f"{value:.10g}" for value in column]
        for sample, column in zip(SAMPLES, values.T, strict=True)
    }


def flags(row, raised="+", lowered=""):
    return [raised if number == row else lowered for number in range(len(PROTEINS))]


def tagged(row, tag):
    return [tag + protein if number == row else protein for number, protein in enumerate(PROTEINS)]


def saved(columns, path="table.txt", **options):
    separator = "," if path.endswith(".csv") else "\t"
    pd.DataFrame(columns).to_csv(path, sep=separator, **{"index": False, **options})
    return path


def table_in(path, **options):
    return read(Path(path), **options)


def text_in(path):
    return pd.read_table(path, dtype=str, keep_default_na=False)


def maxquant(quantities=None, contaminant="Potential contaminant"):
    if quantities is None:
        quantities = family("Intensity {}", OTHER) | family("LFQ intensity {}")
    return {
        "Protein IDs": PROTEINS,
        "Peptide counts (all)": "3;2",
        **family("Peptides {}", OTHER),
        "Q-value": "0",
        "Intensity": "99",
        "iBAQ peptides": "5",
        **quantities,
        "Only identified by site": flags(4),
        "Reverse": flags(2),
        contaminant: flags(0),
        "id": [str(number) for number in range(len(PROTEINS))],
    }


def with_dots(columns):
    return {"".join(c if c.isalnum() else "." for c in heading): cells for heading, cells in columns.items()}


def fragpipe(quantities):
    annotations = {"Protein": tagged(0, "contam_sp|"), "Protein ID": PROTEINS, "Entry Name": "X_HUMAN"}
    return annotations | {"Combined Spectral Count": "4"} | family("{} Spectral Count", OTHER) | quantities


def perseus(values, hole="NaN"):
    columns = family("{}", values, hole) | {"Reverse": flags(2), "Score": ["5"] * 30, "Protein IDs": PROTEINS}
    types = ["#!{Type}E", *"EEEEECNT"]
    doses = ["#!{N:Dose}1", *"11222", "", "", ""]
    return {
        heading: [column_type, dose, *cells]
        for (heading, cells), column_type, dose in zip(columns.items(), types, doses, strict=True)
    }


DIANN = {"Protein.Group": tagged(0, "cRAP-"), "Protein.Names": "X_HUMAN", "Genes": "X", "N.Sequences": "3"}
MAXQUANT_FLAGGED = [0, 2, 4]

WIDE = {
    "maxquant": (maxquant(), MAXQUANT_FLAGGED),
    "maxquant from R": (with_dots(maxquant()), MAXQUANT_FLAGGED),
    "old maxquant": (maxquant(family("Intensity {}"), "Contaminant"), MAXQUANT_FLAGGED),
    "maxquant tmt": (
        maxquant(
            {"Reporter intensity corrected 1": "9", "Reporter intensity corrected 2": "9"}
            | family("Reporter intensity corrected 1 {}")
            | family("Reporter intensity 1 {}", OTHER)
            | family("Reporter intensity count 1 {}", OTHER)
        ),
        MAXQUANT_FLAGGED,
    ),
    "maxquant silac": (
        maxquant({"Intensity L": "9", "Intensity H": "9", "Intensity A1": "9"} | family("Intensity H {}")),
        MAXQUANT_FLAGGED,
    ),
    "maxquant peptides": (
        {"Sequence": PROTEINS, "Leading razor protein": tagged(0, "REV__"), "Intensity": "9"} | family("Intensity {}"),
        [0],
    ),
    "maxquant sites": (
        {"Proteins": PROTEINS, "Positions within proteins": "4", "Intensity": "9", "Intensity___1": "9"}
        | family("Intensity {}")
        | family("Intensity {}___1", OTHER),
        [],
    ),
    "fragpipe": (fragpipe(family("{} Intensity", OTHER) | family("{} MaxLFQ Intensity", hole="0.0")), [0]),
    "fragpipe without maxlfq": (
        fragpipe(
            family("{} Intensity") | family("{} Total Intensity", OTHER) | family("{} MaxLFQ Intensity", 0 * OTHER)
        ),
        [0],
    ),
    "fragpipe samples called total": (fragpipe(family("{}_total Intensity")), [0]),
    "tmt-integrator": (
        {"Index": PROTEINS, "NumberPSM": "4", "MaxPepProb": "1", "ReferenceIntensity": "20"}
        | family("{}", hole="NA")
        | {"RefInt_plex1": "20"},
        [],
    ),
    "dia-nn proteins": (DIANN | family("D:\\runs\\{}.raw", hole="") | {"logFC": "2"}, [0]),
    "dia-nn precursors": (
        DIANN | {"Precursor.Charge": "2", "Precursor.Id": PROTEINS} | family("{}") | {"logFC": "2"},
        [0],
    ),
    "dia-nn genes": ({"Genes": PROTEINS} | family("/runs/{}.d"), []),
    "spectronaut": (
        {"PG.ProteinGroups": PROTEINS, "PG.Qvalue": "0"}
        | family("[1] {}.raw.PG.NrOfPrecursorsIdentified", OTHER)
        | family("[1] {}.raw.PG.Quantity", hole="Filtered"),
        [],
    ),
    "proteome discoverer": (
        {"Checked": "False", "Accession": PROTEINS, "Contaminant": flags(0, "True", "False"), "# PSMs": "4"}
        | {"Abundance Ratio: (B) / (A)": "2", "Abundances (Grouped): A": "9", "Abundances (Grouped): B": "9"}
        | family("Abundance: F1: {}", OTHER)
        | family("Abundances (Normalized): F1: {}", hole="")
        | family("Abundances Count: F1: {}", OTHER),
        [0],
    ),
    "perseus": (perseus(VALUES), [2]),
    "perseus of raw intensities": (perseus(VALUES, hole="0"), [2]),
    "perseus with types in headings": (
        family("{}", hole="NaN") | {"C: Reverse": flags(2), "N: Score": "5", "T: Protein IDs": PROTEINS},
        [2],
    ),
}


@pytest.mark.parametrize("path", ["table.txt", "table.csv"])
@pytest.mark.parametrize("tool", WIDE)
def test_the_matrix_is_the_tools_quantities_without_its_flagged_rows(tool, path):
    columns, flagged = WIDE[tool]
    matrix = table_in(saved(columns, path)).matrix
    np.testing.assert_array_equal(matrix, np.delete(VALUES, flagged, axis=0))
    assert list(matrix.index) == list(np.delete(PROTEINS, flagged))


@pytest.mark.parametrize("form", ["workbook", "title", "footer", "write.table"])
def test_a_table_that_was_saved_again_is_still_recognised(form, tmp_path):
    frame = pd.DataFrame(maxquant())
    path = tmp_path / "table.txt"
    if form == "workbook":
        path = tmp_path / "table.xlsx"
        frame.to_excel(path, index=False, startrow=2)
    elif form == "title":
        path.write_text("Table S1. All proteins\n\n" + frame.to_csv(sep="\t", index=False))
    elif form == "footer":
        totals = "\t".join(["Total", *["9"] * (frame.shape[1] - 1)])
        path.write_text(frame.to_csv(sep="\t", index=False) + totals + "\nZero means not found\n")
    else:
        frame.to_csv(path, sep="\t", index_label=False)
    np.testing.assert_array_equal(read(path).matrix, np.delete(VALUES, MAXQUANT_FLAGGED, axis=0))


@pytest.mark.parametrize("path", ["table.txt", "table.csv"])
def test_long_lists_within_a_cell_are_no_obstacle(path):
    spectra = [";".join(map(str, range(30_000 if row == 1 else 300))) for row in range(len(PROTEINS))]
    columns = {"Protein IDs": PROTEINS, "MS/MS IDs": spectra} | family("LFQ intensity {}")
    np.testing.assert_array_equal(table_in(saved(columns, path)).matrix, VALUES)


@pytest.mark.parametrize(("tool", "heading"), [("maxquant", "LFQ intensity {}"), ("perseus", "{}")])
def test_only_the_holes_of_the_samples_own_proteins_change(tool, heading, cli):
    columns, flagged = WIDE[tool]
    cli("complete", saved(columns), "--solver", "half_min", "-o", "filled.txt")
    before, after = text_in("table.txt"), text_in("filled.txt")
    assert list(after) == list(before)
    quantities = list(family(heading))
    filled = HOLES.copy()
    filled[flagged] = False
    changed = (before != after).iloc[-len(PROTEINS) :]
    np.testing.assert_array_equal(changed[quantities], filled)
    assert (before != after).sum().sum() == filled.sum()
    assert (after[quantities].iloc[-len(PROTEINS) :].to_numpy(float)[filled] > 0).all()


def test_the_notes_name_the_columns_and_count_the_rows_left_out(tmp_path):
    notes = " ".join(File(tmp_path / saved(maxquant())).read().notes)
    assert "6 columns: LFQ intensity A1" in notes
    assert "3 of 30 rows" in notes


def test_a_pattern_picks_another_family_but_not_its_total():
    frame = table_in(saved(maxquant()), columns="Intensity*").frame
    assert list(frame) == list(family("Intensity {}"))


def test_a_table_with_no_quantities_names_the_flag():
    with pytest.raises(Refusal, match="--columns"):
        table_in(saved(fragpipe({})))


def test_the_count_of_zeros_leaves_out_the_rows_that_are_not_filled():
    holes_to_fill = np.delete(HOLES, MAXQUANT_FLAGGED, axis=0).sum()
    assert holes_to_fill < HOLES.sum()
    assert f"{holes_to_fill} zeros were read as holes" in table_in(saved(maxquant())).notes


def test_zeros_in_left_out_rows_alone_get_no_note():
    values = np.nan_to_num(VALUES, nan=1e6)
    values[MAXQUANT_FLAGGED, 0] = 0
    notes = table_in(saved(maxquant(family("LFQ intensity {}", values)))).notes
    assert not any("zeros" in note for note in notes)


@pytest.mark.parametrize("centre", [0, 22])
def test_zeros_among_perseuss_logarithms_are_values(centre):
    logs = np.round(np.log2(VALUES) - centre, 2)
    logs[1, 1] = 0
    np.testing.assert_array_equal(table_in(saved(perseus(logs))).frame, logs)


@pytest.mark.parametrize("headings", [["Genes", "1 d", "2 d", "3 d"], ["Protein IDs", "C: 1", "T: 1", "T: 2"]])
def test_a_plain_table_with_a_tools_word_stays_plain(headings):
    columns = dict(zip(headings, [PROTEINS, *VALUES.T], strict=False))
    assert table_in(saved(columns)).format is None


@pytest.mark.parametrize("tool", ["maxquant", "maxquant from R", "fragpipe", "dia-nn proteins", "spectronaut"])
def test_groups_may_name_samples_without_the_tools_words(tool, tmp_path):
    shuffled = ["B2", "A1", "B1", "A3", "A2", "B3"]
    saved({"condition": [sample[0] for sample in shuffled], "sample": shuffled}, "groups.csv")
    dataset = File(tmp_path / saved(WIDE[tool][0]), groups="groups.csv").load()
    assert list(dataset.groups) == [0, 0, 0, 1, 1, 1]


LONG = {
    "dia-nn": ["Run", "File.Name", "Protein.Group", "Genes", "Precursor.Id", "PG.Q.Value", "PG.MaxLFQ"],
    "spectronaut": [
        *["R.FileName", "R.Label", "PG.ProteinGroups", "PG.Genes", "EG.PrecursorId"],
        *["PG.QValue (Run-Wise)", "PG.Quantity"],
    ],
}


def long_report(tool):
    """Two precursors for each protein in each run that found it. The first protein is a contaminant."""
    records = [
        [run, f"{run}.raw", protein, f"gene of {protein}", f"{protein}.{charge}", f"0.00{column}", f"{value:.0f}"]
        for protein, values in zip(tagged(0, "Cont_"), VALUES, strict=True)
        for column, (run, value) in enumerate(zip(SAMPLES, values, strict=True))
        for charge in (2, 3)
        if not np.isnan(value)
    ]
    return pd.DataFrame(records, columns=LONG[tool])


@pytest.mark.parametrize("tool", LONG)
def test_a_long_report_gains_a_record_for_each_hole(tool, cli):
    report = long_report(tool)
    np.testing.assert_array_equal(table_in(saved(report)).matrix[SAMPLES], VALUES[1:])

    cli("complete", "table.txt", "--solver", "half_min", "-o", "filled.txt")
    after = text_in("filled.txt")
    assert after[: len(report)].to_numpy().tolist() == report.to_numpy().tolist()
    new = after[len(report) :].to_numpy()
    expected = [
        [SAMPLES[column], f"{SAMPLES[column]}.raw", PROTEINS[row], f"gene of {PROTEINS[row]}", "", ""]
        for row, column in np.argwhere(HOLES)[1:]
    ]
    assert sorted(new[:, :-1].tolist()) == sorted(expected)
    assert (new[:, -1].astype(float) > 0).all()


def test_a_long_reports_other_quantity_has_its_own_rows():
    report = long_report("dia-nn").assign(**{"Precursor.Quantity": "5"})
    table = table_in(saved(report), columns="Precursor.Quantity")
    assert table.frame.shape == (2 * len(PROTEINS), len(SAMPLES))


def test_a_long_report_that_contradicts_itself_is_refused():
    report = long_report("dia-nn")
    report.loc[20, "PG.MaxLFQ"] = "1"
    with pytest.raises(Refusal, match="different values for 'P00001' in the run 'B3'"):
        table_in(saved(report))


def test_a_table_that_stops_within_its_last_row_is_refused():
    path = Path(saved({"Protein IDs": PROTEINS, **family("LFQ intensity {}")}))
    whole = path.read_text()
    path.write_text(whole.rstrip("\n"))
    np.testing.assert_array_equal(table_in(path).frame, VALUES)
    path.write_text(whole[:-20])
    with pytest.raises(Refusal, match="cut short"):
        table_in(path)


def test_a_long_report_in_parquet_is_refused_as_one():
    records = {"Run": "a", "Protein.Group": PROTEINS, "Precursor.Id": "AAK2", "RT": 1.5, "PG.MaxLFQ": VALUES[:, 0]}
    pd.DataFrame(records).to_parquet("report.parquet")
    with pytest.raises(Refusal, match="DIA-NN's report, which is read only as text"):
        table_in("report.parquet")


@pytest.mark.parametrize("indexed", [False, True])
def test_a_tools_matrix_in_parquet_is_read_as_from_text(cli, indexed):
    frame = pd.read_table(saved(maxquant()), index_col=0 if indexed else None)
    frame.to_parquet("groups.parquet")
    expected = table_in("table.txt").matrix
    pd.testing.assert_frame_equal(table_in("groups.parquet").matrix, expected)
    assert cli("complete", "groups.parquet", "--solver", "mean")[0] == 0
    filled = table_in("groups.filled.parquet").matrix
    assert filled.notna().all(axis=None)
    pd.testing.assert_frame_equal(filled.where(expected.notna()), expected)
    assert len(pd.read_parquet("groups.filled.parquet")) == len(frame)
