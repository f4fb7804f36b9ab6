import numpy as np
import pytest
from reference import mcimpute as reference
from scipy import sparse

import genefill
from genefill.datasets.published import SingleCells
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.missingness import Thinning, hide
from genefill.scoring.base import Trial
from genefill.scoring.entries import HiddenEntries
from genefill.scoring.genes import Differential, Zeros
from genefill.solvers.registry import named_solver


def distance_from_the_reference(counts, **options):
    """McImpute's relative error in the holes, on the log scale. It also checks that filtered genes are unchanged."""
    logs, kept, factors = reference.prepare(counts)
    expected = reference.nuclear(logs)
    estimate = genefill.fit(counts, kind="counts", solver="mcimpute", **options).estimate
    np.testing.assert_array_equal(estimate[:, ~kept], counts[:, ~kept])
    error = np.log2(1 + estimate[:, kept] / factors) - expected
    holes = logs == 0
    return np.linalg.norm(error[holes]) / np.linalg.norm(expected[holes])


@pytest.mark.parametrize(("cells", "genes"), [(60, 200), (150, 80), (100, 120)])
def test_mcimpute_gives_the_papers_answer(cells, genes):
    counts = SyntheticCounts(cells, genes).load().values.toarray()
    assert distance_from_the_reference(counts, drift=0) < 3e-3
    assert distance_from_the_reference(counts) < 1e-2


def test_mcimpute_gives_the_papers_answer_on_real_cells(real_data):
    counts = SingleCells("jurkat").load().values[:60].toarray()
    assert distance_from_the_reference(counts) < 1e-2


def test_mcimpute_says_which_genes_it_imputed():
    dataset = SyntheticCounts(60, 200).load()
    kept = reference.prepare(dataset.values.toarray()).kept_genes
    fit = named_solver("mcimpute").fit(dataset.problem())
    np.testing.assert_array_equal(fit.imputed_genes, kept)
    np.testing.assert_array_equal(fit.tables["genes"].imputed, kept)
    assert fit.notes == (f"{np.sum(~kept)} of 200 genes are below the filter, and are unchanged",)


def test_factorization_recovers_planted_dropouts():
    rng = np.random.default_rng(0)
    logs = rng.uniform(0.9, 1.1, (80, 2)) @ rng.uniform(1, 4, (2, 300))
    counts = np.round(2**logs)
    dropped = rng.random(counts.shape) < 0.2
    fit = genefill.fit(np.where(dropped, 0, counts), kind="counts", solver="mcimpute", variant="factorization")
    relative_errors = np.abs(fit.estimate[dropped] / counts[dropped] - 1)
    assert np.median(relative_errors) < 0.1


@pytest.mark.parametrize("name", ["mcimpute", "magic", "alra", "auto"])
def test_dense_and_sparse_input_agree(name):
    counts = SyntheticCounts(60, 200).load().values
    from_dense = genefill.complete(counts.toarray(), kind="counts", solver=name)
    from_sparse = genefill.complete(sparse.csc_matrix(counts), solver=name)
    np.testing.assert_array_equal(from_sparse.toarray(), from_dense)


def test_the_count_model_beats_the_published_methods_and_invents_least():
    dataset = SyntheticCounts(300, 500).load()
    problem, holdout = hide(dataset.problem(), Thinning())

    def scores_of(name, **options):
        trial = Trial(dataset, problem, holdout, named_solver(name, **options).fit(problem))
        return (HiddenEntries().score(trial) | Zeros().score(trial) | Differential().score(trial)).metrics

    auto = scores_of("auto")
    magic = scores_of("magic", values="linear")
    alra = scores_of("alra")
    mcimpute = scores_of("mcimpute")
    mean = scores_of("mean")

    for other in (magic, alra, mcimpute, mean):
        assert auto["poisson_deviance"] < other["poisson_deviance"]
    assert magic["poisson_deviance"] < mean["poisson_deviance"]
    assert max(auto["silent_level"], alra["silent_level"]) < 0.15 < mean["silent_level"]
    assert auto["added_false_calls"] < 0.06 < magic["added_false_calls"]


def test_too_large_a_matrix_is_refused_before_it_is_made_dense():
    counts = sparse.vstack([sparse.eye_array(300_000, format="csr") * 5] * 3)
    with pytest.raises(genefill.Refusal, match=r"needs [\d,.]+ GB of memory.*keep fewer cells or genes.*solver=auto"):
        genefill.fit(counts, solver="mcimpute")
