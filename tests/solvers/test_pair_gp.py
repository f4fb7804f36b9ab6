"""`pair_gp` and `prior_ridge` against the textbook formulas, in float64 NumPy with every matrix written out."""

import numpy as np
import pytest

import genefill
from genefill.solvers import pair_gp
from genefill.solvers.prior_ridge import leave_one_out_weights


def with_holes(shape, rng):
    values = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) / 2 + rng.normal(0, 0.5, shape)
    return np.where(rng.random(shape) < 0.25, np.nan, values)


def random_similarity(size, rng):
    """Correlations between random features, which make a valid kernel."""
    return np.corrcoef(rng.normal(size=(size, 5)))


def kernel(profiles, prior):
    r = np.corrcoef(np.arcsinh(profiles / 3))
    return (r * np.abs(r) + 0.03 * r + 0.03 * np.eye(len(r)) + prior) / (1.06 + np.max(prior))


def dense_posterior(values, guess, row_prior, column_prior, noise):
    """The posterior mean K[:, observed]·(K[observed, observed] + σ²I)⁻¹·y, with K the covariance of all entries."""
    observed = ~np.isnan(values)
    row_squares = (np.nansum(values**2, axis=1) + 5) / (observed.sum(axis=1) + 5)
    column_squares = (np.nansum(values**2, axis=0) + 5) / (observed.sum(axis=0) + 5)
    scale = np.outer(row_squares, column_squares) ** 0.25
    profiles = np.where(observed, values, guess) / scale

    covariance = np.kron(kernel(profiles, row_prior), kernel(profiles.T, column_prior))
    with_observed = covariance[:, observed.ravel()]
    among_observed = with_observed[observed.ravel()] + noise * np.eye(observed.sum())
    mean = with_observed @ np.linalg.solve(among_observed, profiles[observed])
    return scale * mean.reshape(values.shape)


def relative_error(estimate, expected):
    return np.linalg.norm(estimate - expected) / np.linalg.norm(expected)


# Conjugate gradients stop after a fixed number of steps, which comes nearer to the posterior with more noise.
@pytest.mark.parametrize(("noise", "tolerance"), [(2.0, 1e-5), (pair_gp.NOISE, 2e-3)])
def test_the_posterior_is_that_of_a_dense_gaussian_process(noise, tolerance):
    rng = np.random.default_rng(0)
    values = with_holes((14, 18), rng)
    guess = rng.normal(0, 0.5, values.shape)
    priors = (0.2 * random_similarity(14, rng), 0.1 * random_similarity(18, rng))
    expected = dense_posterior(values, guess, *priors, noise)
    assert relative_error(pair_gp.posterior(values, guess, priors, noise), expected) < tolerance


def test_a_symmetric_map_has_one_kernel_for_both_axes():
    rng = np.random.default_rng(1)
    half = with_holes((16, 16), rng)
    values = (half + half.T) / 2
    guess = np.zeros_like(values)
    prior = 0.2 * random_similarity(16, rng)
    expected = dense_posterior(values, guess, prior, prior, noise=2.0)
    assert relative_error(pair_gp.posterior(values, guess, (prior,), noise=2.0), expected) < 1e-5


def test_the_solver_takes_its_second_kernels_from_its_first_posterior():
    values = 10 + 3 * with_holes((14, 18), np.random.default_rng(2))
    standardized = (values - np.nanmean(values)) / np.nanstd(values)
    first = dense_posterior(standardized, 0, 0, 0, noise=2.0)
    second = dense_posterior(standardized, first, 0, 0, noise=2.0)
    estimate = genefill.fit(values, solver="pair_gp", noise=2.0).estimate
    assert relative_error((estimate - np.nanmean(values)) / np.nanstd(values), second) < 1e-4


def test_leave_one_out_weights_are_those_of_a_regression_without_the_gene():
    similarity = random_similarity(12, np.random.default_rng(3))
    measured = np.arange(12) % 4 != 0
    penalty = 0.5
    weights, variance = leave_one_out_weights(similarity, measured, penalty)

    with_intercept = similarity + 0.1
    for gene, row in enumerate(with_intercept):
        others = measured & (np.arange(12) != gene)
        expected = np.zeros(12)
        gram = with_intercept[np.ix_(others, others)] + penalty * np.eye(others.sum())
        expected[others] = np.linalg.solve(gram, row[others])
        np.testing.assert_allclose(weights[gene], expected[measured], atol=1e-6)
        assert variance[gene] == pytest.approx(1 - expected @ row / row[gene], abs=1e-6)
