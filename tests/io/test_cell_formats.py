import gzip
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import genefill
from genefill import Refusal
from genefill.io.file import File
from genefill.io.h5ad import write_h5ad

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TYPES = np.array(["Gene Expression"] * 14, object)
TYPES[[0, 5]] = "Antibody Capture"
TYPES[13] = "CRISPR Guide Capture"
IS_RNA = TYPES == "Gene Expression"
NAMES = np.array([f"F{number}" for number in range(14)], object)
CELLS = [f"c{number}" for number in range(40)]
COUNTS = np.random.default_rng(0).poisson(1.5, (40, 14)) * np.where(IS_RNA, 1, 500)
QUICK = "mean"


def cells(matrix=COUNTS, kept=slice(None), **var):
    described = pd.DataFrame(var, index=NAMES)[kept]
    return anndata.AnnData(sparse.csr_matrix(matrix[:, kept].astype(np.float32)), pd.DataFrame(index=CELLS), described)


def save_10x(pattern="ten/{}", counts=COUNTS, genes="features"):
    Path("ten").mkdir(exist_ok=True)
    with gzip.open(pattern.format("matrix") + ".mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(counts.T))
    lines = [f"id{name}\t{name}\t{kind}\n" for name, kind in zip(NAMES, TYPES, strict=True)]
    Path(pattern.format(genes) + ".tsv").write_text("".join(lines))
    Path(pattern.format("barcodes") + ".tsv.gz").write_bytes(gzip.compress("\n".join(CELLS).encode()))
    return Path("ten")


def save_h5():
    counts = sparse.csc_matrix(COUNTS.T)
    with h5py.File("ten.h5", "w") as file:
        for part in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{part}"] = getattr(counts, part)
        texts = {"barcodes": CELLS, "features/id": NAMES, "features/name": NAMES, "features/feature_type": TYPES}
        for part, text in texts.items():
            file[f"matrix/{part}"] = np.array(text, "S")
    return Path("ten.h5")


def save_h5ad():
    cells(feature_types=TYPES).write_h5ad("ten.h5ad")
    return Path("ten.h5ad")


def assert_is_the_rna(dataset, counts=COUNTS):
    assert list(dataset.columns) == list(NAMES[IS_RNA])
    assert list(dataset.rows) == CELLS
    np.testing.assert_array_equal(dataset.values.toarray(), counts[:, IS_RNA])


@pytest.mark.parametrize("save", [save_10x, save_h5, save_h5ad])
def test_only_gene_expression_is_modelled(save):
    source = File(save()).read()
    assert_is_the_rna(source.dataset)
    assert "2 Antibody Capture, 1 CRISPR Guide Capture" in source.notes[0]


@pytest.mark.parametrize("form", ["counts", "log"])
def test_other_features_change_nothing_and_are_not_changed(form):
    filled = genefill.complete(cells(feature_types=TYPES), solver=QUICK, form=form).layers["genefill"]
    alone = genefill.complete(cells(kept=IS_RNA), solver=QUICK, form=form).layers["genefill"]
    np.testing.assert_array_equal(filled[:, IS_RNA], alone)
    np.testing.assert_array_equal(filled[:, ~IS_RNA], COUNTS[:, ~IS_RNA])


def test_other_features_keep_their_holes_among_real_values():
    data = cells(feature_types=TYPES)
    data.X = np.where(COUNTS > 0, np.log1p(COUNTS), np.nan)
    filled = genefill.complete(data, solver=QUICK).X
    assert not np.isnan(filled[:, IS_RNA]).any()
    np.testing.assert_array_equal(filled[:, ~IS_RNA], data.X[:, ~IS_RNA])


def test_an_estimate_is_laid_out_like_all_the_features():
    estimate = genefill.fit(cells(feature_types=TYPES), solver=QUICK).estimate
    np.testing.assert_array_equal(np.asarray(estimate)[:, ~IS_RNA], COUNTS[:, ~IS_RNA])


def test_the_command_writes_other_features_in_place(cli):
    Path("genes.txt").write_text("F1\nF7\n")
    for output in ("out.tsv", "out.h5ad"):
        ended = cli("complete", save_10x(), "--solver", QUICK, "--genes", "genes.txt", "-o", output)
        assert ended.status == 0, ended.output
    for table in (pd.read_table("out.tsv", index_col=0), anndata.read_h5ad("out.h5ad").to_df("genefill")):
        assert list(table) == ["F0", "F1", "F5", "F7", "F13"]
        np.testing.assert_array_equal(table[NAMES[~IS_RNA]], COUNTS[:, ~IS_RNA])
        assert (table["F1"] > 0).all()
    assert not pd.read_table("out.imputed.tsv", index_col=0)[NAMES[~IS_RNA]].any(axis=None)


def test_antibodies_alone_are_refused_and_biotypes_are_genes():
    with pytest.raises(Refusal, match="all Antibody Capture"):
        genefill.Dataset.of(cells(feature_types="Antibody Capture"))
    assert genefill.Dataset.of(cells(feature_types="protein_coding")).shape == COUNTS.shape


@pytest.mark.parametrize("pattern", ["GSM1_{}", "GSM1_raw_feature_bc_matrix_{}", "GSM1_{}_day2", "GSM1.a-{}"])
def test_geos_prefixes(pattern):
    folder = save_10x(f"ten/{pattern}")
    assert_is_the_rna(File(folder).load())

    save_10x("ten/GSM2_{}", 2 * COUNTS, genes="genes")
    with pytest.raises(Refusal, match=r"holds 2 matrices \(GSM1.*GSM2"):
        File(folder).load()
    assert_is_the_rna(File(folder / "GSM2_matrix.mtx.gz").load(), 2 * COUNTS)


def test_a_series_shares_a_list_of_genes_but_a_sample_does_not():
    save_10x("ten/GSM1_{}")
    folder = save_10x("ten/GSM2_{}")
    (folder / "GSM2_features.tsv").unlink()
    assert isinstance(File(folder / "GSM2_matrix.mtx.gz").load().columns, pd.RangeIndex)
    (folder / "GSM1_features.tsv").rename(folder / "GSE9_features.tsv")
    assert_is_the_rna(File(folder / "GSM2_matrix.mtx.gz").load())


def test_counts_in_raw_with_more_genes_than_x():
    order = [9, 2, 4]
    data = cells(np.log1p(COUNTS))[:, order].copy()
    data.raw = cells()
    whole = genefill.complete(cells(), solver=QUICK).layers["genefill"]

    with pytest.warns(UserWarning, match="X holds no counts, so raw.X was read"):
        filled = genefill.complete(data, solver=QUICK)
    np.testing.assert_array_equal(filled.layers["genefill"], whole[:, order])
    np.testing.assert_array_equal(filled.X.toarray(), data.X.toarray())
    np.testing.assert_array_equal(filled.raw.X.toarray(), COUNTS)
    np.testing.assert_array_equal(genefill.complete(data, solver=QUICK, layer="raw.X").layers["genefill"], whole)


def test_logarithms_in_raw_are_not_counts():
    data = cells(np.log1p(COUNTS))
    data.raw = data
    with pytest.raises(Refusal, match="not counts"):
        genefill.Dataset.of(data)


def test_loom():
    with h5py.File("cells.loom", "w") as file:
        file.create_dataset("matrix", data=COUNTS.T, chunks=(4, 8))
        file["layers/spliced"] = COUNTS.T // 2
        file["row_attrs/Gene"] = np.array(["IFN&#947;", *NAMES[1:]], "S")
        file["col_attrs/CellID"] = CELLS
        file["col_attrs/Cluster"] = np.arange(40) % 2
        file["col_attrs/tSNE"] = np.ones((40, 2))
    source = File(Path("cells.loom"), groups="Cluster").read()
    np.testing.assert_array_equal(source.dataset.values.toarray(), COUNTS)
    assert (source.dataset.columns[0], list(source.dataset.rows)) == ("IFNγ", CELLS)
    assert source.anndata.obsm["tSNE"].shape == (40, 2)
    np.testing.assert_array_equal(File(Path("cells.loom"), layer="spliced").load().values.toarray(), COUNTS // 2)


@pytest.mark.parametrize("save", [save_10x, save_h5, save_h5ad])
def test_there_are_no_columns_to_pick(save):
    with pytest.raises(Refusal, match="--columns"):
        File(save(), columns="F*").read()


def test_a_written_h5ad_stores_no_null_which_old_anndata_cannot_open():
    data = cells()
    data.uns["log1p"] = {"base": None}
    write_h5ad(Path("out.h5ad"), data, {"more": COUNTS})
    with h5py.File("out.h5ad") as file:
        assert "raw" not in file
        assert list(file["uns/log1p"]) == []
    np.testing.assert_array_equal(anndata.read_h5ad("out.h5ad").layers["more"], COUNTS)
