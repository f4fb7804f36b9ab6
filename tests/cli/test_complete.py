import resource
from pathlib import Path

import anndata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.filling import shortlist
from genefill.io import destination
from genefill.missingness import Random, hide

WHOLE = Synthetic(genes=80, symmetric=True).load()


@pytest.fixture
def scores():
    frame = pd.DataFrame(hide(WHOLE.problem(), Random(0.2))[0].values.copy(), WHOLE.rows, WHOLE.columns)
    frame.iloc[:2], frame.iloc[:, :2] = np.nan, np.nan
    frame.to_csv("scores.tsv", sep="\t")
    return frame


def table(path):
    return pd.read_table(path, index_col=0)


def files():
    return sorted(path.name for path in Path().iterdir() if path.is_file())


def test_the_whole_job(cli, runs, scores):
    pairs = np.argwhere(WHOLE.priors["network"].table.toarray()[1:, 1:]) + 1
    pd.DataFrame(WHOLE.rows.to_numpy()[pairs]).to_csv("ppi.csv", index=False, header=False)
    status, said = cli("complete", "scores.tsv", "-o", "out.tsv", "--network", "ppi.csv", "--candidates", "top.csv")
    assert status == 0, said
    for phrase in (
        "80 × 80 symmetric",
        "ppi covers 79 of 80",
        "Measured genes",
        "Unmeasured genes",
        "base rate",
        "no prior: G0001.",
    ):
        assert phrase in said
    whole, imputed, lower, upper = (table(f"out{part}.tsv") for part in ("", ".imputed", ".lower", ".upper"))
    pd.testing.assert_frame_equal(whole.where(scores.notna()), scores, check_exact=True)
    assert whole.iloc[0].isna().all()
    assert whole.iloc[1:, 1:].notna().all(axis=None)
    assert imputed.astype(bool).equals(scores.isna() & whole.notna())
    assert (lower < upper).equals(imputed.astype(bool))

    top = pd.read_csv("top.csv")
    truth = WHOLE.values[WHOLE.rows.get_indexer(top.gene_a), WHOLE.rows.get_indexer(top.gene_b)]
    strong = np.where(top.sign == "negative", truth < -2.5, truth > 2)
    assert top.probability.is_monotonic_decreasing
    assert strong[:30].mean() > 3 * strong.mean()
    assert top.probability.mean() == pytest.approx(strong.mean(), abs=0.05)
    (run,) = runs("complete")
    assert run.data.metrics["rmse"] < run.data.metrics["control_rmse"]
    assert not list(Path("mlruns").rglob("artifacts/*/*/artifacts/*"))


def test_noise_is_called_no_better_than_the_control(cli):
    rng = np.random.default_rng(0)
    np.save("noise.npy", np.where(rng.random((60, 40)) < 0.1, np.nan, rng.normal(size=(60, 40))))
    assert "no better than the mean control" in cli("complete", "noise.npy", "--solver", "soft_impute")[1]
    assert np.isfinite(np.load("noise.filled.npy")).all()


def test_layout_and_annotations_are_kept(cli):
    Path("m.csv").write_text("Title\ngene;name;s1;s2;note\n007;=A1;1,5;;x\nNA;b, c;2;3,25;\nNA;d;4;5;y\n")
    cli("complete", "m.csv", "--solver", "zeros")
    assert Path("m.filled.csv").read_text() == "gene;name;s1;s2;note\n007;=A1;1,5;0;x\nNA;b, c;2;3,25;\nNA;d;4;5;y\n"
    cli("complete", "m.csv", "--solver", "zeros", "-o", "m (März).xlsx")
    book = openpyxl.load_workbook("m (März).xlsx")
    row = book["filled"][2]
    assert [(cell.value, cell.data_type, cell.font.i) for cell in row[:4]] == [
        ("007", "s", False),
        ("=A1", "s", False),
        (1.5, "n", False),
        (0, "n", True),
    ]
    assert book.sheetnames == ["filled", "imputed"]


def test_a_long_table_stays_long(cli):
    Path("m.csv").write_text("a,b,S,plate\nx,y,1.5,p1\nz,x,,p2\nw,y,2,p1\nz,w,3,p3\ny,z,4,p3\n")
    cli("complete", "m.csv", "--solver", "zeros")
    assert Path("m.filled.csv").read_text().split() == [
        "a,b,S,plate",
        "x,y,1.5,p1",
        "z,x,0,p2",
        "w,y,2,p1",
        "z,w,3,p3",
        "y,z,4,p3",
        "x,w,0,",
    ]


def test_counts_get_a_layer_and_keep_the_rest(cli):
    counts = sparse.csr_matrix(SyntheticCounts(60, 80).load().values).astype(np.int32)
    data = anndata.AnnData(
        counts,
        obs=pd.DataFrame({"batch": ["a", "b"] * 30}, map(str, range(60))),
        obsp={"near": sparse.eye(60, format="csr")},
    )
    data.raw = data.copy()
    data.write_h5ad("cells.h5ad")
    Path("some.txt").write_text("3\n5\n")
    assert "Poisson deviance" in cli("complete", "cells.h5ad")[1]
    cli("complete", "cells.h5ad", "-o", "some.h5ad", "--genes", "some.txt", "--intervals")
    whole, some = anndata.read_h5ad("cells.filled.h5ad"), anndata.read_h5ad("some.h5ad")
    assert (set(whole.layers) - {None}, whole.X.dtype, (counts != whole.X).nnz) == ({"genefill"}, np.int32, 0)
    assert (whole.raw.shape, list(whole.obsp), list(whole.obs.batch)) == ((60, 80), ["near"], ["a", "b"] * 30)
    np.testing.assert_array_equal(some.layers["genefill"], whole.layers["genefill"][:, [3, 5]])
    assert (some.layers["genefill_lower"] <= some.layers["genefill_upper"]).all()


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (None, ["-o", "scores.tsv", "--force"], "is an input"),
        (None, ["-o", "other.tsv"], "other.imputed.tsv exists"),
        (None, ["-o", "nowhere/out.tsv"], "can't write nowhere/out.tsv"),
        (None, ["-o", "out.docx"], "name a file that ends in"),
        (None, ["--solver", "soft_impute", "--network", "net.txt"], "would ignore the prior 'net'"),
        (
            None,
            ["--solver", "correlation", "--kind", "expression", "--genes-in", "rows", "--draws", 2],
            "is for a fill",
        ),
        (",p,q\nx,0,2\ny,3,0\nz,1,1\n", [], "--kind counts"),
        (",p,q\nx,0,2\ny,3,0\nz,,0\n", [], "both empty cells and"),
        (",a,b,c\na,0,1,-2\nb,0,0,\nc,0,0,0\n", [], "one triangle of zeros"),
        (",p,q\nx,1,2\ny,3,\nz,1,1\n", ["--solver", "knn"], "--genes-in"),
    ],
)
def test_refusals_come_before_the_solve(cli, runs, scores, text, flags, cause):
    Path("other.imputed.tsv").touch()
    Path("net.txt").write_text("G0001 G0002\n")
    if text:
        Path("scores.tsv").write_text(text)
    before = files()
    status, said = cli("complete", "scores.tsv", *flags)
    assert (status, said.count("\n"), files(), runs("complete")) == (2, 1, before, [])
    assert cause in said


def test_a_store_that_cannot_be_written_does_not_stop_it(cli, scores, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "scores.tsv/mlruns")
    status, said = cli("complete", "scores.tsv", "--solver", "mean")
    assert (status, "Not recorded" in said, Path("scores.filled.tsv").exists()) == (0, True, True)


def test_ctrl_c_leaves_nothing(cli, runs, scores, monkeypatch):
    write = destination.writing.write_text

    def interrupted(path, *rest):
        write(path, *rest)
        if "imputed" in path.name:
            raise KeyboardInterrupt

    monkeypatch.setattr(destination.writing, "write_text", interrupted)
    assert cli("complete", "scores.tsv", "--solver", "mean")[0] == 130
    assert (files(), runs("complete")[0].info.status) == (["scores.tsv"], "KILLED")


@pytest.mark.parametrize("suffix", [".tsv", ".h5ad", ".xlsx"])
def test_a_write_that_runs_out_of_room_leaves_nothing(runs, spawn, suffix):
    counts = sparse.csr_matrix(SyntheticCounts(300, 3000, depth=0.05).load().values)
    anndata.AnnData(counts).write_h5ad("cells.h5ad")
    process = spawn("complete", "cells.h5ad", "--solver", "mean", "-o", f"out{suffix}")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2_500_000, 2_500_000))
    said = process.communicate()[0]
    assert (process.returncode, said.count("\n"), files()) == (2, 1, ["cells.h5ad"]), said
    assert runs("complete")[0].info.status == "FAILED"


def test_several_header_rows_and_a_reciprocal_cross_come_back(cli):
    for text, added in (
        ("gene,s1,s2,s3\ngroup,wt,wt,ko\nx,1.5,2,{}\ny,3,4,5\n", ""),
        ("a,b,S\nA,B,1.5\nA,C,0.3\nB,C,{}\nA,D,0.1\nC,D,0.2\nB,A,1.4\n", "B,D,0\n"),
    ):
        Path("m.csv").write_text(text.format(""))
        cli("complete", "m.csv", "--solver", "zeros", "--force")
        assert Path("m.filled.csv").read_text() == text.format(0) + added


def test_the_printed_precision_is_that_of_the_lists_own_top(cli, scores):
    _, said = cli("complete", "scores.tsv", "--solver", "lls", "--candidates", "all.csv")
    top = pd.read_csv("all.csv")[:100]
    for sign, pairs in top.groupby("sign"):
        expected = f"{len(pairs)} of the list's first 100, with an expected precision of {pairs.probability.mean():.0%}"
        assert expected in next(line for line in said.splitlines() if line.startswith(f"Strong {sign}"))


def test_a_long_shortlist_is_cut_to_its_likeliest_pairs(cli, scores, monkeypatch):
    cli("complete", "scores.tsv", "--solver", "lls", "--candidates", "all.csv")
    monkeypatch.setattr(shortlist, "MOST_PAIRS", 20)
    cli("complete", "scores.tsv", "--solver", "lls", "--candidates", "some.csv", "--force")
    pd.testing.assert_frame_equal(pd.read_csv("some.csv"), pd.read_csv("all.csv")[:20])
