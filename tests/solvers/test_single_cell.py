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
    y, kept, factors = reference.logged(counts)
    expected, estimate = (
        reference.nuclear(y),
        genefill.fit(counts, kind="counts", solver="mcimpute", **options).estimate,
    )
    np.testing.assert_array_equal(estimate[:, ~kept], counts[:, ~kept])
    gap = np.log2(1 + estimate[:, kept] / factors) - expected
    return np.linalg.norm(gap[y == 0]) / np.linalg.norm(expected[y == 0])


@pytest.mark.parametrize(("cells", "genes"), [(60, 200), (150, 80), (100, 120)])
def test_mcimpute_gives_the_papers_answer(cells, genes):
    counts = SyntheticCounts(cells, genes).load().values.toarray()
    assert distance_from_the_reference(counts, drift=0) < 3e-3
    assert distance_from_the_reference(counts) < 1e-2


def test_mcimpute_gives_the_papers_answer_on_real_cells(real_data):
    assert distance_from_the_reference(SingleCells("jurkat").load().values[:60].toarray()) < 1e-2


def test_factorization_recovers_planted_dropouts():
    rng = np.random.default_rng(0)
    counts = np.round(2 ** (rng.uniform(0.9, 1.1, (80, 2)) @ rng.uniform(1, 4, (2, 300))))
    dropped = rng.random(counts.shape) < 0.2
    fit = genefill.fit(counts * ~dropped, kind="counts", solver="mcimpute", variant="factorization")
    assert np.median(np.abs(fit.estimate[dropped] / counts[dropped] - 1)) < 0.1


@pytest.mark.parametrize("name", ["mcimpute", "magic", "alra", "auto"])
def test_dense_and_sparse_input_agree(name):
    counts = SyntheticCounts(60, 200).load().values
    dense = genefill.complete(counts.toarray(), kind="counts", solver=name)
    np.testing.assert_array_equal(genefill.complete(sparse.csc_matrix(counts), solver=name).toarray(), dense)


def test_the_count_model_beats_the_published_methods_and_invents_least():
    dataset = SyntheticCounts(300, 500).load()
    problem, holdout = hide(dataset.problem(), Thinning())
    scores = {}
    for name, options in (("auto", {}), ("magic", {"values": "linear"}), ("alra", {}), ("mcimpute", {}), ("mean", {})):
        trial = Trial(dataset, problem, holdout, named_solver(name, **options).fit(problem))
        scores[name] = (HiddenEntries().score(trial) | Zeros().score(trial) | Differential().score(trial)).metrics
    assert min(scores, key=lambda name: scores[name]["poisson_deviance"]) == "auto"
    assert scores["magic"]["poisson_deviance"] < scores["mean"]["poisson_deviance"]
    assert max(scores["auto"]["silent_level"], scores["alra"]["silent_level"]) < 0.15 < scores["mean"]["silent_level"]
    assert scores["auto"]["added_false_calls"] < 0.06 < scores["magic"]["added_false_calls"]


def test_too_large_a_matrix_is_refused_before_it_is_made_dense():
    counts = sparse.vstack([sparse.eye_array(300_000, format="csr") * 5] * 3)
    with pytest.raises(genefill.Refusal, match=r"needs [\d,.]+ GB of memory.*solver=auto"):
        genefill.fit(counts, solver="mcimpute")
