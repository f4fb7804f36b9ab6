"""The packaged configs that run other packages' imputers."""

import numpy as np
import pytest

import genefill
from genefill.solvers.base import dependencies_of
from genefill.solvers.registry import named_solver, peer_names
from genefill.support.errors import NotApplicable


@pytest.mark.parametrize("name", peer_names())
def test_a_peer_fills_a_planted_matrix(name):
    try:
        dependencies_of(named_solver(name))
    except NotApplicable as reason:
        pytest.skip(f"{name}: {reason}")
    rng = np.random.default_rng(0)
    planted = rng.normal(size=(10, 2)) @ rng.normal(size=(2, 80))
    levels = 20 + rng.normal(size=(10, 1))
    truth = levels + planted + rng.normal(0, 0.05, planted.shape)
    hidden = rng.random(truth.shape) < 0.1

    fit = genefill.fit(np.where(hidden, np.nan, truth), solver=name, kind="expression", genes_in="columns")

    # Each sample's own mean would miss by the whole of the planted part.
    assert np.linalg.norm((fit.estimate - truth)[hidden]) < 0.5 * np.linalg.norm(planted[hidden])


def test_a_peer_whose_r_is_absent_is_not_applicable(monkeypatch, tmp_path):
    monkeypatch.setenv("GENEFILL_RSCRIPT", str(tmp_path / "Rscript"))
    with pytest.raises(NotApplicable, match="isn't installed"):
        dependencies_of(named_solver("peer_missforest"))
