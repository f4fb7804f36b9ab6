import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genefill
from genefill.datasets.synthetic_counts import SyntheticCounts


def holed(dtype=float):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 2)) @ rng.normal(size=(2, 12))
    return np.where(rng.random(values.shape) < 0.1, np.nan, values).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, anndata.AnnData])
def test_complete_returns_the_type_given_and_leaves_it_alone(container, dtype):
    given = container(holed(dtype))
    original = holed(dtype)
    whole = genefill.complete(given, solver="mean")
    before = given.X if container is anndata.AnnData else np.asarray(given)
    after = whole.X if container is anndata.AnnData else np.asarray(whole)
    assert type(whole) is type(given)
    np.testing.assert_array_equal(before, original)
    np.testing.assert_array_equal(after[~np.isnan(original)], original[~np.isnan(original)])
    assert np.isfinite(after).all()


def test_results_come_back_in_the_users_orientation_and_order():
    frame = pd.DataFrame(holed(), list("aabcdefghijklmnopqrs"))
    pd.testing.assert_frame_equal(
        genefill.complete(frame.T, solver="knn", genes_in="rows").T, genefill.complete(frame, solver="knn")
    )
    square = pd.DataFrame(np.nan_to_num(holed()) @ np.nan_to_num(holed()).T).rename(index=str, columns=str)
    square.iloc[0, 1] = square.iloc[1, 0] = np.nan
    whole = genefill.complete(square.iloc[:, ::-1], solver="mean")
    pd.testing.assert_frame_equal(whole, genefill.complete(square, solver="mean").iloc[:, ::-1])


def test_an_anndata_of_counts_gets_one_layer_and_keeps_the_rest():
    counts = sparse.csr_matrix(SyntheticCounts(40, 60).load().values)
    data = anndata.AnnData(counts.log1p(), layers={"umis": counts}, uns={"a": {"b": 1}}, obsm={"pca": np.ones((40, 2))})
    data.raw = data.copy()
    with pytest.warns(UserWarning, match="'umis' was read"):
        whole = genefill.complete(data, solver="mcimpute")
        logs = genefill.complete(data, solver="mcimpute", form="log")
    assert set(data.layers) - {None} == {"umis"}
    assert list(data.var) == []
    assert set(whole.layers) - {None} == {"umis", "genefill"}
    assert (whole.X != data.X).nnz == (whole.raw.X != data.raw.X).nnz == 0
    assert whole.uns == data.uns
    np.testing.assert_array_equal(whole.layers["genefill"], genefill.fit(counts, solver="mcimpute").estimate)
    dropped = ~whole.var.genefill_imputed.to_numpy()
    np.testing.assert_array_equal(whole.layers["genefill"][:, dropped], counts[:, dropped].toarray())
    sizes = counts.toarray().sum(axis=1, keepdims=True)
    # X has natural logs, and scanpy takes one base for it and for the layer.
    np.testing.assert_allclose(
        logs.layers["genefill"], np.log(1 + whole.layers["genefill"] * np.median(sizes) / sizes), atol=1e-5
    )


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        ([[1, np.inf], [2, 3]], {}, "infinite value at row 0, column 1"),
        ([[np.nan] * 2] * 2, {}, "nothing is observed"),
        ([1, 2, 3], {}, "two dimensions"),
        ([["a", "b"]], {}, "real numbers"),
        (holed(), {"penalti": 1}, "'penalti'; did you mean 'penalty'"),
        (holed(), {"penalty": -1}, "penalty=-1"),
        (holed(), {"solver": "sot_impute"}, "did you mean 'soft_impute'"),
        (holed(), {"solver": "magic", "kind": "expression"}, "takes counts"),
        (holed(), {"networks": {"ppi": pd.DataFrame([(0, 1)])}}, "would ignore the prior 'ppi'"),
        (holed(), {"solver": "ngmc", "networks": {"ppi": pd.DataFrame([("x", "y")])}}, r"0, 1, 2, …\): it has x, y"),
        (sparse.csr_array([[1.5, 2.2], [0, 3.1]]), {"solver": "mcimpute"}, "log-transformed"),
        (sparse.csr_array([[-1, 200], [0, 3]]), {"solver": "mcimpute"}, "negative"),
    ],
)
def test_refusals_name_the_cause(matrix, options, cause):
    with pytest.raises(genefill.Refusal, match=cause):
        genefill.fit(matrix, **options)


def test_the_notes_of_a_fit_are_warnings():
    counts = SyntheticCounts(40, 60, depth=0.5).load().values
    with pytest.warns(UserWarning, match="of 60 genes are below the filter"):
        genefill.complete(counts, solver="mcimpute")


def test_labels_that_show_genes_in_rows_are_followed():
    orfs = [f"YAL{number:03d}W" for number in range(20)]
    frame = pd.DataFrame(holed(), orfs, [f"heat {minutes}" for minutes in range(12)])
    with pytest.warns(UserWarning, match="genes in rows"):
        assert genefill.fit(frame, solver="correlation").network.shape == (20, 20)
    screen = pd.DataFrame(holed(), pd.Index(orfs, name="ORF"), [f"YBR{number:03d}C" for number in range(12)])
    assert genefill.fit(screen, solver="correlation").network.shape == (12, 12)
    by_generation = pd.DataFrame(holed()).rename_axis("generation")
    assert genefill.fit(by_generation, solver="correlation").network.shape == (12, 12)
    assert genefill.fit(frame.T, solver="correlation").network.shape == (20, 20)
    assert genefill.fit(frame, solver="correlation", genes_in="columns").network.shape == (12, 12)
    assert genefill.fit(pd.DataFrame(holed()), solver="correlation").network.shape == (12, 12)


def test_modules_have_the_labels_of_a_frame():
    orfs = [f"YAL{number:03d}W" for number in range(20)]
    modules = genefill.fit(pd.DataFrame(np.abs(holed()), orfs), solver="nnscb", rank=2).modules
    assert list(modules.index) == ["M1", "M2"]
    assert list(modules.columns) == orfs


def test_assess_says_when_a_fill_is_no_good():
    rng = np.random.default_rng(0)
    noise = np.where(rng.random((60, 40)) < 0.1, np.nan, rng.normal(size=(60, 40)))
    assessment = genefill.assess(noise, solver="soft_impute")
    assert assessment.metrics["rmse"] == pytest.approx(1, abs=0.15)
    assert any("no better than the mean control" in note for note in assessment.notes)


def test_a_fit_that_is_cut_short_warns():
    with pytest.warns(UserWarning, match="did not converge"):
        genefill.fit(holed(), penalty=0.1, max_steps=1)


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("import genefill; genefill.complete([[1, 2], [3, None]], solver='mean')", "{'hydra', 'mlflow'}"),
        ("from genefill.cli.main import build_parser; build_parser().format_help()", "{'jax', 'mlflow', 'numpy'}"),
    ],
)
def test_nothing_heavy_is_imported_or_written(code, unloaded, tmp_path):
    subprocess.run([sys.executable, "-c", f"{code}; import sys; assert not {unloaded} & set(sys.modules)"], check=True)
    assert not list(tmp_path.iterdir())
