from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from python_calamine import CalamineWorkbook
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from genefill import Dataset, Fit
from genefill.data.fit import filled
from genefill.io import trees, writing
from genefill.io.completed import Completed
from genefill.io.destination import Destination, write_all
from genefill.io.file import File
from genefill.io.inputs import Input
from genefill.io.table import Table
from genefill.io.workbook_writing import write_workbook
from genefill.support.errors import Refusal

AWKWARD = ["NA", "007", "SEPT1", "=A1", "a,b", 'say "hi"', "x;y", "März", "1e5", "-", "it's", "a b", "null", "+x", "@y"]
labels = st.lists(st.sampled_from(AWKWARD), min_size=3, max_size=3).map(lambda names: ["first", *names])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".tsv.gz", ".xlsx", ".parquet", ".npy", ".h5ad"])
@given(labels, labels, arrays(float, (4, 4), elements=st.floats(-1e300, 1e300, allow_subnormal=False)))
def test_what_is_written_reads_back_exactly(suffix, rows, columns, values):
    values[1, 2] = np.nan
    values[0, 0] = 0.1 + 0.2  # a number that needs 17 digits
    dataset = Dataset.of(pd.DataFrame(values, rows, columns), kind="expression")
    fit = Fit(estimate=np.full((4, 4), 1 / 3))
    destination = Destination(Path(f"out{suffix}"))
    write_all(destination.writers(Completed(Input(dataset), filled(dataset, fit), fit)))
    back = File(destination.path, kind="expression", genes_in="columns").load()
    np.testing.assert_array_equal(back.values, np.nan_to_num(values, nan=1 / 3))
    if suffix != ".npy":  # which has no labels
        assert list(back.rows) == rows
        assert list(back.columns) == columns


def ratios(genes=12, samples=6):
    """Log ratios with one hole, saved with a row for each gene."""
    values = np.random.default_rng(0).normal(size=(genes, samples)).round(3)
    values[1, 2] = np.nan
    frame = pd.DataFrame(values, [f"gene{n}" for n in range(genes)], [f"sample{n}" for n in range(samples)])
    frame.to_csv("ratios.csv")
    return frame


def test_a_gct_has_its_genes_in_rows_whatever_the_input_had(cli):
    frame = ratios()
    frame.T.to_csv("turned.csv")
    assert cli("complete", "turned.csv", "-o", "out.gct", "--solver", "mean")[0] == 0
    assert Path("out.gct").read_text().startswith("#1.2\n12\t6\nName\tDescription\tsample0\t")
    written = pd.read_csv("out.gct", sep="\t", skiprows=2, index_col=0).drop(columns="Description")
    np.testing.assert_array_equal(written.mask(frame.isna()), frame)


@pytest.mark.parametrize("tree", ["gtr", "atr"])
def test_each_node_of_a_cdt_joins_neighbours_at_their_mean_correlation(cli, tree):
    frame = ratios()
    assert cli("complete", "ratios.csv", "-o", "out.cdt", "--solver", "mean")[0] == 0
    cdt = pd.read_csv("out.cdt", sep="\t", index_col=0)
    values = cdt.iloc[2:, 3:].astype(float)
    labelled = values.set_axis(cdt["NAME"][2:]).loc[frame.index, frame.columns]
    np.testing.assert_array_equal(labelled.mask(frame.isna()), frame)

    by_leaf = values.T if tree == "gtr" else values.set_axis(cdt.loc["AID"].iloc[3:], axis=1)
    correlations = by_leaf.corr().to_numpy()
    under = {leaf: [position] for position, leaf in enumerate(by_leaf)}
    for node, left, right, similarity in pd.read_csv(f"out.{tree}", sep="\t", header=None).to_numpy():
        assert under[left][-1] + 1 == under[right][0]
        assert similarity == pytest.approx(correlations[np.ix_(under[left], under[right])].mean(), abs=1e-6)
        under[node] = under.pop(left) + under.pop(right)
    assert len(under) == 1


def test_a_tree_correlates_rows_over_the_columns_that_both_have(monkeypatch):
    monkeypatch.setattr(trees, "_BLOCK_ROWS", 5)
    frame = ratios()
    expected = linkage(squareform(1 - frame.T.corr().to_numpy(), checks=False), "average")
    np.testing.assert_allclose(trees.tree_of_rows(frame.to_numpy()).merges, expected, atol=1e-12)


def test_a_tree_is_not_written_over_unless_forced(cli):
    ratios()
    Path("out.atr").write_text("mine")
    status, said = cli("complete", "ratios.csv", "-o", "out.cdt", "--solver", "mean")
    assert (status != 0, "out.atr exists" in said, Path("out.atr").read_text()) == (True, True, "mine")


def test_a_cdt_past_the_limit_is_refused_before_the_solve():
    source = Input(Dataset.of(np.ones((2, trees.MOST_LEAVES + 1)), kind="expression"))
    with pytest.raises(Refusal, match="past the limit of 30,000"):
        Destination(Path("out.cdt")).check_room(source, intervals=False)


def proteins():
    beside = {0: ["7", "8"], 1: ["12.5", "3"], 2: ["007", "010"], 3: ['the "a" chain', "=A1"]}
    names = ["id", "Score", "plate", "name"]
    return Table(
        pd.DataFrame([[5.0], [np.nan]], beside[0], ["LFQ"]),
        {place: pd.Series(cells, dtype=object, name=names[place]) for place, cells in beside.items()},
        hole_marks=("0",),
    )


def test_a_workbook_has_numbers_for_numeric_annotations_and_text_for_labels():
    table = proteins()
    write_workbook(Path("out.xlsx"), table, {"filled": table.frame.to_numpy()})
    rows = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [["7", 12.5, "007", 'the "a" chain', 5], ["8", 3, "010", "=A1", 0]]


def test_only_the_cells_that_need_quotes_get_them():
    table = proteins()
    writing.write_text(Path("out.txt"), table, table.frame.to_numpy(), "\t", "0")
    assert Path("out.txt").read_text().splitlines()[1:] == ['7\t12.5\t007\t"the ""a"" chain"\t5', "8\t3\t010\t=A1\t0"]
