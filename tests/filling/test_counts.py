"""Normalised counts, the base of a layer of logs, and the notes on counts, through the doors that users take."""

import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genefill
from genefill.data.molecules import molecules_in
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.filling.assessment import NO_BETTER

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SOURCE = SyntheticCounts(200, 400)
COUNTS = SOURCE.load().values.toarray().astype(float)
TOTALS = COUNTS.sum(axis=1, keepdims=True)
LENGTHS = np.random.default_rng(0).lognormal(0.6, 0.7, COUNTS.shape[1])
UNITS = {
    "rpm": 1e6 / TOTALS,
    "median": np.median(TOTALS) / TOTALS,
    "shares": 1 / TOTALS,
    "fpkm": 1e6 / TOTALS / LENGTHS,
    "tpm": 1e6 / (COUNTS / LENGTHS).sum(axis=1, keepdims=True) / LENGTHS,
}


def estimate_of(values, **options):
    return np.asarray(genefill.fit(sparse.csr_array(values), **options).estimate)


def error_of(estimate):
    return np.sqrt(np.mean((np.log1p(estimate) - np.log1p(SOURCE.expected_counts())) ** 2))


def estimated(counts):
    """As RSEM gives them: the reads of half the genes are ambiguous, and there are two decimals."""
    rng = np.random.default_rng(1)
    is_ambiguous = rng.random(counts.shape[1]) < 0.5
    return np.round(np.where(is_ambiguous, rng.gamma(8 * counts + 1e-9, 1 / 8), counts), 2)


def cells(values, **parts):
    return anndata.AnnData(sparse.csr_matrix(values, dtype=np.float32), **parts)


def bulk_counts():
    rng = np.random.default_rng(2)
    return rng.poisson(rng.lognormal(4, 2.5, 1000) * rng.gamma(10, 0.1, (12, 1000)))


@pytest.mark.parametrize(
    ("name", "decimals"), [("rpm", 1), ("rpm", 0), ("median", 2), ("shares", 12), ("fpkm", 2), ("tpm", 12), ("tpm", 1)]
)
def test_normalised_counts_are_filled_as_the_raw_ones_are_in_their_own_units(name, decimals):
    raw = genefill.fit(sparse.csr_array(COUNTS))
    fit = genefill.fit(sparse.csr_array(np.round(COUNTS * UNITS[name], decimals)))
    assert "whole counts were recovered" in fit.notes[0]
    for output in ("estimate", "lower", "upper"):
        expected = np.asarray(getattr(raw, output)) * UNITS[name]
        assert np.isclose(np.asarray(getattr(fit, output)), expected, rtol=0.02, atol=1e-9).mean() > 0.99


def test_a_cell_with_no_count_of_one_and_an_empty_cell_are_recovered():
    counts = COUNTS.copy()
    counts[0, counts[0] == 1] = 0
    counts[1] = 0
    for name in ("rpm", "fpkm"):
        molecules = molecules_in(sparse.csr_array(counts * UNITS[name], dtype=np.float32))
        assert molecules.exact
        assert np.isfinite(molecules.units.cells).all()
        assert np.mean(molecules.counts.toarray() == counts) > 0.99
    np.testing.assert_array_equal(molecules_in(sparse.csr_array(counts * UNITS["rpm"])).counts.toarray(), counts)


# The counts' own error is 0.164, the mean control's 0.32, and that of TPM taken for molecules 0.41.
@pytest.mark.parametrize(("name", "error"), [("none", 0.175), ("rpm", 0.175), ("tpm", 0.21)])
@pytest.mark.parametrize("sliver", [0, 1e-8, 1e-25])
def test_estimated_counts_are_modelled_and_filled_nearly_as_well(name, error, sliver):
    units = UNITS.get(name, 1)
    has_sliver = np.random.default_rng(7).random(COUNTS.shape) < 0.01  # as salmon and kallisto leave
    values = (estimated(COUNTS) + sliver * has_sliver) * units
    if name == "tpm":  # effective lengths differ a little from cell to cell
        values *= np.random.default_rng(3).lognormal(0, 0.05, COUNTS.shape)
    fit = genefill.fit(sparse.csr_array(values))
    assert "one molecule was estimated" in fit.notes[0]
    assert error_of(np.asarray(fit.estimate) / units) < error


def test_tpm_of_amplified_reads_keeps_its_small_values():
    rng = np.random.default_rng(8)
    reads = np.ceil(COUNTS * rng.lognormal(3, 1.5, COUNTS.shape))
    values = reads * UNITS["tpm"] * rng.lognormal(0, 0.05, COUNTS.shape)
    molecules = molecules_in(sparse.csr_array(values, dtype=np.float32))
    assert not molecules.exact
    assert molecules.counts.nnz > 0.97 * np.count_nonzero(reads)


@pytest.mark.parametrize("name", ["rpm", "tpm"])
def test_the_verdict_is_that_of_the_raw_counts(name):
    raw = genefill.assess(sparse.csr_array(COUNTS))
    normalised = genefill.assess(sparse.csr_array(COUNTS * UNITS[name]))
    assert normalised.metrics == pytest.approx(raw.metrics, rel=0.02)
    assert NO_BETTER not in normalised.notes


@pytest.mark.parametrize("name", ["rpm", "tpm"])
@pytest.mark.parametrize("disguise", [np.asarray, estimated])
def test_pure_noise_is_still_no_better(name, disguise):
    rng = np.random.default_rng(4)
    noise = rng.poisson(rng.lognormal(-0.5, 1, COUNTS.shape[1]), COUNTS.shape)
    assert NO_BETTER in genefill.assess(sparse.csr_array(disguise(noise) * UNITS[name])).notes


@pytest.mark.parametrize("total", [100, 1e4, 1e6])
def test_logs_are_still_refused(total):
    with pytest.raises(genefill.Refusal, match="log-transformed"):
        estimate_of(np.log1p(COUNTS / TOTALS * total))


def test_the_command_fills_a_table_of_fpkm(cli):
    fpkm = np.round(COUNTS * UNITS["fpkm"], 2)
    pd.DataFrame(fpkm).add_prefix("G").rename(index="C{}".format).to_csv("fpkm.csv")
    status, said = cli("complete", "fpkm.csv", "--kind", "counts", "--genes-in", "columns")
    assert status == 0, said
    assert "Poisson deviance" in said
    assert "no better" not in said
    filled = pd.read_csv("fpkm.filled.csv", index_col=0).to_numpy()
    np.testing.assert_allclose(filled[fpkm > 0], fpkm[fpkm > 0])
    expected = estimate_of(COUNTS) * UNITS["fpkm"]
    assert np.median(filled[fpkm == 0]) == pytest.approx(np.median(expected[fpkm == 0]), rel=0.05)


def test_the_layer_of_counts_behind_a_normalised_x_is_read_unless_x_is_asked_for(cli):
    others = {"unspliced": np.roll(COUNTS, 1, axis=0), "detected": (COUNTS > 0).astype(int)}
    cells(COUNTS * UNITS["rpm"], layers={**others, "raw": COUNTS}).write_h5ad("m.h5ad")
    raw = estimate_of(COUNTS)
    _, said = cli("complete", "m.h5ad", "-o", "a.h5ad")
    assert "the whole counts in the layer 'raw' were read" in said
    np.testing.assert_array_equal(anndata.read_h5ad("a.h5ad").layers["genefill"], raw)

    cli("complete", "m.h5ad", "-o", "b.h5ad", "--layer", "X")
    np.testing.assert_allclose(anndata.read_h5ad("b.h5ad").layers["genefill"], raw * UNITS["rpm"], rtol=1e-3)
    without_raw = genefill.complete(cells(COUNTS * UNITS["rpm"], layers=others))
    np.testing.assert_allclose(without_raw.layers["genefill"], raw * UNITS["rpm"], rtol=1e-3)


@pytest.mark.parametrize(
    ("logged", "uns", "base"),
    [
        (False, {}, 2),
        (True, {}, np.e),
        (True, {"log1p": {}}, np.e),
        (True, {"log1p": {"base": None}}, np.e),
        (True, {"log1p": {"base": 10}}, 10),
    ],
)
def test_the_recorded_base_undoes_the_layer_of_logs_and_still_describes_x(cli, logged, uns, base):
    x = np.log1p(COUNTS) / np.log(base) if logged else COUNTS
    data = cells(x, layers={"counts": COUNTS}, uns=dict(uns))
    data.write_h5ad("m.h5ad")
    _, said = cli("complete", "m.h5ad", "--form", "log")
    assert ("not 2, since scanpy" in said) == logged
    normalised = genefill.complete(data, form="normalised")
    assert dict(normalised.uns) == uns

    for result in (anndata.read_h5ad("m.filled.h5ad"), genefill.complete(data, form="log")):
        assert (result.uns["log1p"].get("base") or np.e) == base
        undone = np.expm1(result.layers["genefill"] * np.log(base))  # as scanpy does for its fold changes
        np.testing.assert_allclose(undone, normalised.layers["genefill"], rtol=1e-4, atol=1e-6)
    assert dict(data.uns) == uns


def test_few_genes_are_noted_at_every_door(cli):
    panel = cells(COUNTS[:, :30])
    panel.write_h5ad("m.h5ad")
    assert "in the output with --genes" in cli("complete", "m.h5ad").output
    with pytest.warns(UserWarning, match="too few"):
        genefill.complete(panel)
    run = genefill.run(["dataset=file", "dataset.path=m.h5ad", "missingness=none", "solver=auto"])
    assert any("too few" in note for note in run.notes)


@pytest.mark.parametrize("per_million", [False, True])
def test_bulk_counts_are_noted_and_the_advice_works(cli, per_million):
    values = bulk_counts()
    if per_million:
        values = 1e6 * values / values.sum(axis=1, keepdims=True)
    pd.DataFrame(values.T).add_prefix("S").rename(index="G{}".format).to_csv("bulk.csv")
    _, said = cli("complete", "bulk.csv", "--kind", "counts", "--genes-in", "rows")
    assert "look like bulk counts" in said
    status, said = cli("complete", "bulk.csv", "--force", "--kind", "expression", "--missing", "0", "--solver", "mean")
    assert status == 0, said
    assert "look like bulk" not in said


def test_single_cells_are_not_taken_for_bulk_even_if_their_reads_are_deep():
    molecules = SyntheticCounts(100, 800).load().values.toarray()
    rng = np.random.default_rng(5)
    reads = rng.poisson(50 * molecules * (rng.random(molecules.shape) < 0.7))
    with warnings.catch_warnings(action="error"):
        estimate_of(molecules)
    with pytest.warns(UserWarning, match="the value of one molecule was estimated") as notes:
        estimate_of(reads)
    assert len(notes) == 1
