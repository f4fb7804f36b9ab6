"""SGA's pair files, long tables with further columns, and screens of point mutants."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill.io.file import File
from genefill.io.formats import sga
from genefill.support.errors import Refusal

ORFS = [f"YAL{number:03}W" for number in range(1, 71)]
MUTANTS = [("RPB1", "H1085Y"), ("RPB1", "E1103G"), ("RPB1", "T34A"), ("GSP1", "T34A"), ("GSP1", "K101R")]
SGA_HEADER = [
    *("Query Strain ID", "Query allele name", "Array Strain ID", "Array allele name", "Arraytype/Temp"),
    *("Genetic interaction score (ε)", "P-value", "Query single mutant fitness (SMF)", "Array SMF"),
    *("Double mutant fitness", "Double mutant fitness standard deviation"),
]


def scores(rows, columns):
    values = np.random.default_rng(0).normal(size=(len(rows), len(columns))).round(3)
    values[1, 2] = np.nan
    return pd.DataFrame(values, rows, columns)


def records(matrix):
    """The position of each measured cell, and its score."""
    return [(row, column, score) for (row, column), score in np.ndenumerate(matrix) if not np.isnan(score)]


def saved(rows, header=None):
    pd.DataFrame(rows, columns=header).to_csv("pairs.txt", sep="\t", index=False, header=header is not None)
    return Path("pairs.txt")


def assert_screen(path, expected, kind=None):
    dataset = File(path, kind).load()
    assert (dataset.kind, dataset.symmetric, dataset.shape) == ("interactions", False, expected.shape)
    found = dataset.in_input_layout(dataset.values).loc[expected.index, expected.columns]
    np.testing.assert_array_equal(found, expected)


def sga_2016():
    matrix = scores([f"{orf}_sn{n}" for n, orf in enumerate(ORFS[:4])], [f"{orf}_dma1" for orf in ORFS[:6]])
    rows = [
        [matrix.index[q], f"que{q}", matrix.columns[a], f"arr{a}", "DMA30", score, abs(score), 1 - q / 10, 1, 0.8, 0.1]
        for q, a, score in records(matrix)
    ]
    return saved(rows, SGA_HEADER), matrix


def test_sga_2016_is_query_strains_by_array_strains():
    assert_screen(*sga_2016())


def test_a_new_sga_record_has_its_strains_details_and_no_measurement(cli):
    path, _ = sga_2016()
    assert cli("complete", str(path), "--solver", "mean")[0] == 0
    given = pd.read_csv(path, sep="\t")
    written = pd.read_csv("pairs.filled.txt", sep="\t")
    pd.testing.assert_frame_equal(written[:-1], given, check_dtype=False)
    new = written.iloc[-1]
    assert list(new[:4]) == ["YAL002W_sn1", "que1", "YAL003W_dma1", "arr2"]
    assert new["Query single mutant fitness (SMF)"] == 0.9
    assert np.isfinite(new[SGA_HEADER[5]])
    assert new[["P-value", "Double mutant fitness"]].isna().all()


def test_sga_2010_has_no_header_and_is_not_folded():
    matrix = scores(ORFS[:5], ORFS[:5])
    rows = [[ORFS[q], f"Q{q}", ORFS[a], f"A{a}", score, *[0.5] * 7, "NaN"] for q, a, score in records(matrix)]
    assert_screen(saved(rows), matrix)


@pytest.mark.parametrize("by_library", [False, True])
def test_further_columns_leave_the_pairs_and_scores_alone(by_library):
    matrix = scores(ORFS[:3], ORFS[5:])
    cells = sorted(records(matrix), key=lambda cell: cell[1] if by_library else 0)
    rows = [
        [f"{q}_{a}", ORFS[q], f"Q{q}", matrix.columns[a], f"A{a}", 0.9, score, 0.05, "redone" * (a % 7 == 0)]
        for q, a, score in cells
    ]
    header = ["pair", "query_orf", "query_name", "array_orf", "array_name", "fitness", "GI score", "FDR", "notes"]
    assert_screen(saved(rows, header), matrix)


def test_two_columns_of_scores_are_not_chosen_between():
    rows = [[ORFS[q], ORFS[a], score, -score] for q, a, score in records(scores(ORFS[:3], ORFS[:9]))]
    with pytest.raises(Refusal, match="--layer"):
        File(saved(rows, ["gene1", "gene2", "score_26C", "score_30C"])).load()


@pytest.mark.parametrize("mutants_in", ["rows", "columns"])
def test_a_wide_screen_of_point_mutants(mutants_in):
    matrix = scores([f"{gene.lower()}-{allele}" for gene, allele in MUTANTS], [f"{orf} - DELETION" for orf in ORFS])
    matrix = matrix if mutants_in == "rows" else matrix.T
    matrix.to_csv("screen.csv")
    assert_screen(Path("screen.csv"), matrix)


def test_a_wide_screen_with_genes_and_alleles_apart():
    matrix = scores([" - ".join(mutant) for mutant in MUTANTS], ORFS)
    rows = [[*mutant, *values] for mutant, values in zip(MUTANTS, matrix.to_numpy(), strict=True)]
    assert_screen(saved(rows, ["Gene", "Mutation", *ORFS]), matrix, "interactions")


def test_a_long_screen_with_genes_and_alleles_apart(cli):
    matrix = scores([" - ".join(mutant) for mutant in MUTANTS], ["RPB1", "GSP1", *ORFS])
    rows = [[*MUTANTS[q], matrix.columns[a], score] for q, a, score in records(matrix)]
    path = saved(rows, ["gene", "allele", "library", "value"])
    assert_screen(path, matrix)
    assert cli("complete", str(path), "--solver", "mean")[0] == 0
    assert Path("pairs.filled.txt").read_text().splitlines()[-1].startswith("RPB1\tE1103G\tYAL001W\t")


@pytest.mark.parametrize("samples", ["S1A S2A S3A T1A T2A", "WT R175H G245S Y220C V157F", "T47D C33A H69V A549"])
def test_a_few_samples_named_like_mutants_stay_expression(samples):
    scores(ORFS, samples.split()).to_csv("ratios.csv")
    assert File(Path("ratios.csv")).load().kind == "expression"


@pytest.mark.parametrize("kind", ["expression", "interactions"])
def test_many_mutants_against_plain_genes_could_be_either_kind(kind):
    scores(ORFS, [f"rpb1-{residue}{place}A" for residue in "HEK" for place in range(1, 5)]).to_csv("either.csv")
    with pytest.raises(Refusal, match=f"--kind {kind}"):
        File(Path("either.csv")).load()
    assert File(Path("either.csv"), kind).load().kind == kind


def test_a_list_of_every_pair_has_nothing_to_fill(cli):
    rows = [[ORFS[first], ORFS[second], first - second / 7] for first in range(6) for second in range(first + 1, 6)]
    status, said = cli("complete", str(saved(rows, ["gene1", "gene2", "score"])))
    assert status != 0
    assert "nothing to fill" in said


def test_a_faulty_column_of_scores_is_not_passed_over_for_its_p_values():
    rows = [[ORFS[q], ORFS[a], f"{score}*" if a else score, 0.5] for q, a, score in records(scores(ORFS[:3], ORFS[:9]))]
    with pytest.raises(Refusal, match="is not a finite number"):
        File(saved(rows, ["gene1", "gene2", "score", "pvalue"])).load()


def test_a_wide_matrix_is_not_searched_for_the_headings_of_pairs(monkeypatch):
    monkeypatch.setattr(sga, "_headings_in", lambda row: pytest.fail("a row was searched"))
    matrix = scores(ORFS[:3], [f"s{number}" for number in range(200)])
    matrix.to_csv("wide.csv")
    assert File(Path("wide.csv")).read().table.frame.shape == matrix.shape
