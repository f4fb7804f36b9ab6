"""The branches that only large inputs take, reached here by making their thresholds small."""

from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from genefill.data.blocks import row_blocks
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.missingness import Random, hide
from genefill.numerics import neighbours, products
from genefill.solvers import soft_impute
from genefill.solvers.baselines import alra, knn, lls, magic
from genefill.solvers.registry import named_solver


@pytest.fixture(params=[10**6, 350], ids=["one block", "several blocks"])
def neighbour_blocks(request, monkeypatch):
    monkeypatch.setattr(neighbours, "row_blocks", partial(row_blocks, entries=request.param))


def interactions():
    problem, _ = hide(Synthetic(genes=50, library=60).load().problem(), Random(0.2))
    return problem


def plain_similarity(profiles, measure):
    if measure == "distance":
        return -np.nanmean((profiles[:, None] - profiles) ** 2, axis=2)
    r = pd.DataFrame(profiles.T).corr().to_numpy(copy=True)
    return np.abs(r) if measure == "strength" else r


@pytest.mark.usefixtures("neighbour_blocks")
@pytest.mark.parametrize("measure", ["distance", "correlation", "strength"])
def test_nearest_profiles_are_those_of_the_whole_similarity_matrix(measure):
    rng = np.random.default_rng(0)
    profiles = np.where(rng.random((50, 40)) < 0.2, np.nan, rng.normal(size=(50, 40)))
    similarity = plain_similarity(profiles, measure)
    np.fill_diagonal(similarity, -np.inf)
    expected = np.argsort(-similarity, axis=1)[:, :5]

    nearest = neighbours.nearest(profiles, 5, measure)
    np.testing.assert_array_equal(nearest.positions, expected)
    np.testing.assert_allclose(nearest.similarity, np.take_along_axis(similarity, expected, axis=1), atol=1e-5)


@pytest.mark.usefixtures("neighbour_blocks")
@pytest.mark.parametrize("among", [None, np.arange(1, 50, 3)], ids=["all", "some"])
def test_nearest_cells_are_those_of_the_whole_distance_matrix(among):
    points = np.random.default_rng(0).normal(size=(50, 4))
    candidates = np.arange(50) if among is None else among
    all_distances = cdist(points, points[candidates])

    positions, distances = neighbours.nearest_cells(points, 6, among)
    np.testing.assert_array_equal(positions, candidates[np.argsort(all_distances, axis=1)[:, :6]])
    np.testing.assert_allclose(distances, np.sort(all_distances, axis=1)[:, :6], atol=1e-6)


@pytest.mark.parametrize(("sparse_below", "is_dense"), [(0, True), (1, False)], ids=["dense", "sparse"])
def test_both_forms_of_a_product_give_scipys(sparse_below, is_dense, monkeypatch):
    monkeypatch.setattr(products, "SPARSE_BELOW", sparse_below)
    rng = np.random.default_rng(0)
    weights = np.where(rng.random((30, 30)) < 0.1, rng.normal(size=(30, 30)), 0)
    weights[-1] = 0  # The sparse form must still give this row.
    links = sparse.csr_array(weights)
    matrix = rng.normal(size=(30, 4)).astype(np.float32)

    prepared = products.for_products(links)
    assert isinstance(prepared, np.ndarray) == is_dense
    with jax.default_matmul_precision("highest"):
        np.testing.assert_allclose(jax.jit(products.times)(prepared, matrix), links @ matrix, atol=1e-5)


@pytest.mark.parametrize(("name", "module"), [("knn", knn), ("lls", lls), ("ills", lls)])
def test_neighbour_methods_give_the_same_in_blocks(name, module, monkeypatch):
    problem = interactions()
    whole = named_solver(name).fit(problem).estimate
    monkeypatch.setattr(module, "BLOCK_ENTRIES", 8000)
    np.testing.assert_allclose(named_solver(name).fit(problem).estimate, whole, atol=1e-4)


@pytest.mark.parametrize(("name", "module"), [("magic", magic), ("alra", alra)])
def test_single_cell_methods_give_the_same_in_blocks(name, module, monkeypatch):
    problem = SyntheticCounts(80, 200).load().problem()
    whole = named_solver(name).fit(problem).estimate
    monkeypatch.setattr(module, "BLOCK_ENTRIES", 3000)
    np.testing.assert_allclose(named_solver(name).fit(problem).estimate, whole, rtol=1e-3, atol=1e-5)


def test_soft_impute_gives_the_same_from_a_few_singular_vectors_as_from_all(monkeypatch):
    problem = interactions()
    solver = soft_impute.SoftImpute(penalty=12)
    from_all = solver.fit(problem)
    monkeypatch.setattr(soft_impute, "FIRST_WIDTH", 2)
    from_few = solver.fit(problem)
    # The width had to grow, and yet stayed short of all 50 vectors.
    assert 2 < from_few.diagnostics["rank"] == from_all.diagnostics["rank"] < 20
    np.testing.assert_allclose(from_few.estimate, from_all.estimate, atol=0.01)
