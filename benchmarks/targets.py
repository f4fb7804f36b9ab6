"""Each solver against its peers, on the published data. A peer that would take minutes is timed on a sample.

A row's `target` or `limit` is the ratio that the project aims for.
"""

import time
import warnings
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, special

import genefill
from benchmarks import peers
from benchmarks.harness import Row, best, faster, isolated, once, within
from genefill import validation
from genefill.data.counts import size_factors
from genefill.data.dataset import Problem
from genefill.datasets.published import Dream4, InteractionMap, Microarrays, SingleCells
from genefill.metrics import nrmse
from genefill.missingness import Censored, Random, hide
from genefill.solvers.base import solve
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.registry import named_solver

PENALTY = 25
"""Soft-Impute's λ, which is near the best one on the published maps."""

SMALL_MAP_GENES = 320
"""The small map is this many of the plasma membrane map's genes, drawn at random."""

OBJECTIVE_TOLERANCE = 1e-4
"""A Soft-Impute fit counts as solved if its objective is within this share of the optimum."""

R_MODES = ("svd", "als")
"""The two algorithms of R's softImpute."""

R_THRESHOLDS = (3e-4, 1e-4, 1e-5)
"""The convergence thresholds that R is tried with, down to its default."""

R_PATH_THRESHOLD = 1e-3
"""R's threshold along a tuning path. It is loose, since those fits only have to rank the penalties."""

RESULT_TOLERANCE = 0.01
"""A result is as good as the peer's if it is within this share of it."""

LP_TOLERANCE = 1e-5
"""Two summed objectives of LP-SLGN that differ by less than this are the same optimum."""

MOST_DESCENT_RATIO = 60
"""NG-MC's plain gradient descent is stopped once it has taken this many times as long as genefill."""

SQUARE_CELLS = 1000
"""In this many of pbmc3k's cells, about as many genes pass McImpute's filter."""

NMF_SEEDS = range(3)
"""NNSCB's error and time depend on its start, so they are averaged over these seeds."""

CVXPY_GENES = 20
"""The genes that the loop over cvxpy is timed on."""

FOREST_GENES = 3
"""The genes that GENIE3's random forests are timed on."""

ALPHA_ARRAYS = 18
"""Eisen's first 18 arrays are the alpha-factor time series."""


@cache
def _map_with_holes(study: str) -> Problem:
    problem, _ = hide(InteractionMap(study).load().problem(), Random())
    return problem


class _RunInR(NamedTuple):
    """The settings of a run of R's softImpute, its time, and its objective at the last penalty."""

    mode: str
    threshold: float
    seconds: float
    objective: float


def _soft_impute_in_r(values: np.ndarray, mode: str, threshold: float, penalties: Sequence[float]) -> _RunInR:
    values.tofile("x.bin")
    seconds, objective = peers.run_r("soft_impute.R", "x.bin", len(values), mode, threshold, *penalties)
    return _RunInR(mode, threshold, seconds, objective)


def _fastest_run_in_r(values: np.ndarray, goal: float) -> _RunInR:
    """R at its best: the fastest mode and threshold that bring the objective below `goal`."""
    good_runs = []
    for mode in R_MODES:
        for threshold in R_THRESHOLDS:
            run = _soft_impute_in_r(values, mode, threshold, [PENALTY])
            if run.objective < goal:
                good_runs.append(run)
                break
    return min(good_runs, key=lambda run: run.seconds)


def _time_first_fit(values: np.ndarray) -> float:
    return once(lambda: genefill.fit(values, penalty=PENALTY, center=False)).seconds


def soft_impute() -> Iterator[Row]:
    plasma = _map_with_holes("plasma").values
    genes = np.sort(np.random.default_rng(0).choice(len(plasma), SMALL_MAP_GENES, replace=False))
    yield from _soft_impute_on(f"{SMALL_MAP_GENES} genes of plasma", plasma[np.ix_(genes, genes)])
    for study in ("esp", "chromosome"):
        yield from _soft_impute_on(study, np.array(_map_with_holes(study).values))


def fancyimpute() -> Iterator[Row]:
    for study in ("esp", "chromosome"):
        values = np.array(_map_with_holes(study).values)
        ours = best(partial(genefill.fit, values, penalty=PENALTY, center=False), repeats=10)
        np.save("x.npy", values)
        (theirs,) = peers.run_python("run_fancyimpute.py", "x.npy", PENALTY)
        yield faster(f"Soft-Impute, {study}, λ = {PENALTY}", ours, "fancyimpute's SoftImpute", theirs)


def _soft_impute_on(study: str, values: np.ndarray) -> Iterator[Row]:
    fit = partial(genefill.fit, values, penalty=PENALTY, center=False)
    estimate = fit().estimate
    objective = np.nansum((values - estimate) ** 2) / 2 + PENALTY * np.linalg.norm(estimate, "nuc")
    optimum = fit(tolerance=1e-4).history[-1]
    goal = optimum * (1 + OBJECTIVE_TOLERANCE)

    in_r = _fastest_run_in_r(values, goal)
    r_name = f"R softImpute, {in_r.mode}"
    ours = best(fit, repeats=10)
    what = f"Soft-Impute, {study}, λ = {PENALTY}"
    yield faster(what, ours, r_name, in_r.seconds, target=10, as_good=objective < goal)
    yield faster("the same, first call", isolated(_time_first_fit, values).result, r_name, in_r.seconds)
    yield _tuned_soft_impute(study, values, in_r)


def _tuned_soft_impute(study: str, values: np.ndarray, fastest_in_r: _RunInR) -> Row:
    """R follows the same path of penalties on the same training entries, and then refits at the chosen one."""
    fit = partial(genefill.fit, values, center=False)
    tuned = fit()
    training, _ = validation.hold_out(genefill.Dataset.of(values).problem(), whole_genes=False)
    paths = [_soft_impute_in_r(training.values, mode, R_PATH_THRESHOLD, tuned.tuning.penalty) for mode in R_MODES]
    refit = _soft_impute_in_r(values, fastest_in_r.mode, fastest_in_r.threshold, [tuned.chosen["penalty"]])
    theirs = min(path.seconds for path in paths) + refit.seconds
    what = f"Soft-Impute, {study}, tuned path and refit"
    return faster(what, best(fit), "R softImpute, same penalties", theirs, target=10)


def ngmc() -> Iterator[Row]:
    """The peer is this project's own transcription of the paper's gradient descent, in tests/reference.

    It runs until it reaches genefill's objective. If it is stopped first, the ratio is only that cap on its time.
    """
    from reference.ngmc import descent

    problem = _map_with_holes("chromosome")
    options = {"rank": 60, "penalty": 0.04, "network_penalty": 0.03}
    fit = partial(solve, named_solver("ngmc", networks=["ppi"], **options), problem)
    ours = best(fit, repeats=3)
    goal = fit().history[-1]

    lowest = np.nanmin(problem.values)
    scaled = (problem.values - lowest) / (np.nanmax(problem.values) - lowest)
    links = problem.priors["ppi"].among(problem.rows)
    row_normalized_links = sparse.csr_array(links / np.maximum(links.sum(axis=1), 1)[:, None])
    start = time.perf_counter()
    intercept = 2 * special.logit(np.nanmean(scaled))
    for objective in descent(scaled, row_normalized_links, intercept, **options):
        theirs = time.perf_counter() - start
        if objective <= goal or theirs > MOST_DESCENT_RATIO * ours:
            break

    peer = "our own NumPy loop of the paper's Algorithm 1"
    if objective > goal:
        peer += f", cut off at {MOST_DESCENT_RATIO}× genefill's time, {objective / goal - 1:.1%} above its objective"
    yield faster("NG-MC, chromosome, one fit", ours, peer, theirs, target=10)


def knn() -> Iterator[Row]:
    from sklearn.impute import KNNImputer

    values = np.array(_map_with_holes("chromosome").values)
    theirs = best(lambda: KNNImputer(n_neighbors=10, weights="distance").fit_transform(values), repeats=2)
    ours = best(lambda: genefill.fit(values, solver="knn"))
    yield faster("kNN, chromosome", ours, "scikit-learn KNNImputer", theirs, target=5)


def mcimpute() -> Iterator[Row]:
    for study in ("jurkat", "usoskin", "deng"):
        yield _mcimpute_on(study, SingleCells(study).load().values)


def mcimpute_square() -> Iterator[Row]:
    """A matrix that is nearly square is the hardest to match. On all cells, the peer would take half an hour."""
    rng = np.random.default_rng(0)
    pbmc3k = SingleCells("pbmc3k").load().values
    cells = np.sort(rng.choice(pbmc3k.shape[0], SQUARE_CELLS, replace=False))
    yield _mcimpute_on(f"{SQUARE_CELLS:,} cells of pbmc3k", pbmc3k[cells])


def _mcimpute_on(name: str, counts: sparse.csr_array) -> Row:
    """The peer is this project's own transcription of the paper, in tests/reference, and not the authors' program.

    The two results are compared on the zeros, as log-normalised counts.
    """
    from reference import mcimpute as reference

    log_counts, kept_genes, factors = reference.prepare(counts.toarray())
    theirs, expected = once(partial(reference.nuclear, log_counts))

    fit = partial(genefill.fit, counts, solver="mcimpute")
    log_estimate = np.log2(1 + np.asarray(fit().estimate)[:, kept_genes] / factors)
    zeros = log_counts == 0
    difference = np.linalg.norm((log_estimate - expected)[zeros]) / np.linalg.norm(expected[zeros])
    ours = best(fit, repeats=2)
    what = f"McImpute, {name} (differs by {difference:.2%})"
    peer = "our own loop of float64 SVDs"
    return faster(what, ours, peer, theirs, target=20, as_good=difference < RESULT_TOLERANCE)


def magic() -> Iterator[Row]:
    """The two results are compared as the square roots of normalised counts, which is what MAGIC returns."""
    counts = SingleCells("pbmc3k").load().values
    sparse.save_npz("counts.npz", sparse.csr_matrix(counts))
    (theirs,) = peers.run_python("run_magic.py", "counts.npz", "magic.npy")
    ours, fit = once(lambda: genefill.fit(counts, solver="magic"))
    roots = np.sqrt(fit.estimate / size_factors(counts))
    correlation = np.corrcoef(roots.ravel(), np.load("magic.npy").ravel())[0, 1]
    what = f"MAGIC, pbmc3k (r = {correlation:.4f})"
    yield faster(what, ours, "magic-impute", theirs, target=1, as_good=correlation >= 1 - RESULT_TOLERANCE)


def nnscb() -> Iterator[Row]:
    """With no weight on the binding data, NNSCB is NMF of the ratios' up and down parts."""
    from sklearn.decomposition import NMF

    gasch = Microarrays("gasch").load()
    binding = gasch.priors["binding"]
    log_ratios = pd.DataFrame(gasch.values, columns=gasch.columns).loc[:, binding.covers(gasch.columns)].fillna(0)
    up = np.maximum(2**log_ratios - 1, 0)
    down = np.maximum(2**-log_ratios - 1, 0)
    parts = np.hstack([up, down]).astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        theirs, model = once(lambda: NMF(50, max_iter=200, random_state=0).fit(parts))

    fit = partial(genefill.fit, log_ratios, solver="nnscb", log_base=2, rank=50, restarts=1)
    errors = [fit(background_weight=0, seed=seed).diagnostics["relative_error"] for seed in NMF_SEEDS]
    excess_error = np.mean(errors) * np.linalg.norm(parts) / model.reconstruction_err_ - 1

    def mean_time(**options: object) -> float:
        return np.mean([best(partial(fit, seed=seed, **options), repeats=2) for seed in NMF_SEEDS])

    without_binding = mean_time(background_weight=0)
    what = f"NNSCB, Gasch × Lee, λ = 0 (error {excess_error:+.1%})"
    peer = "scikit-learn NMF, 200 iterations"
    yield faster(what, without_binding, peer, theirs, target=10, as_good=excess_error < RESULT_TOLERANCE)

    with_binding = mean_time(binding=binding)
    yield within("NNSCB with binding data", with_binding, "itself without", without_binding, limit=2)


def lp_slgn() -> Iterator[Row]:
    eisen = pd.DataFrame(Microarrays("eisen").load().values)
    complete_in_all_arrays = eisen.dropna(axis=1)[:ALPHA_ARRAYS].to_numpy()
    complete_in_alpha = eisen[:ALPHA_ARRAYS].dropna(axis=1).to_numpy()
    yield from _lp_slgn_on(complete_in_all_arrays, highspy_target=20, cvxpy_target=100)
    yield from _lp_slgn_on(complete_in_alpha, highspy_target=20, cvxpy_target=100)
    yield from _lp_slgn_on(np.array(Dream4().load().values), highspy_target=3)

    fit = partial(genefill.fit, complete_in_all_arrays, solver="lp_slgn", standardize=False)
    leave_one_out = best(partial(fit, bound=None), repeats=2)
    yield within("leave-one-out over ten bounds, alpha", leave_one_out, "one fit", best(fit), limit=60)


def _lp_slgn_on(values: np.ndarray, highspy_target: float, cvxpy_target: float | None = None) -> Iterator[Row]:
    """A row against highspy, and one against cvxpy if there is a target for it."""
    from reference.lp import objectives

    samples, genes = values.shape
    fit = partial(genefill.fit, values, solver="lp_slgn", standardize=False)
    ours = best(fit)
    theirs, expected = once(partial(objectives, values, bound=1))
    same_optimum = abs(fit().diagnostics["summed_objective"] - expected.sum()) < LP_TOLERANCE
    what = f"LP-SLGN, {genes:,} genes × {samples}"
    yield faster(what, ours, "our own warm-started loop over highspy", theirs, highspy_target, as_good=same_optimum)

    if cvxpy_target is not None:
        programs = Programs("cvxpy", positive=False)
        solve_sample = partial(programs.solve, values, values[:, :CVXPY_GENES], np.arange(CVXPY_GENES), [1])
        theirs = best(solve_sample, repeats=2) * genes / CVXPY_GENES
        yield faster("the same", ours, f"our own loop over cvxpy, from {CVXPY_GENES} genes", theirs, cvxpy_target)


def ensemble() -> Iterator[Row]:
    """GENIE3 fits a forest of 1,000 trees to each gene, with all other genes as the predictors."""
    from sklearn.ensemble import RandomForestRegressor

    values = np.array(Dream4().load().values)
    forest = RandomForestRegressor(1000, max_features="sqrt", n_jobs=-1)

    def fit_forests() -> None:
        for gene in range(FOREST_GENES):
            forest.fit(np.delete(values, gene, axis=1), values[:, gene])

    theirs = once(fit_forests).seconds * values.shape[1] / FOREST_GENES
    ours = best(lambda: genefill.fit(values, solver="lp_slgn_ensemble"), repeats=2)
    peer = f"GENIE3's method on scikit-learn's forests, from {FOREST_GENES} genes"
    yield faster("LP-SLGN ensemble, DREAM4", ours, peer, theirs, target=1)


def auto() -> Iterator[Row]:
    """R follows the Soft-Impute paper's path, which starts at the second singular value and falls by 0.9."""
    problem = _map_with_holes("chromosome")
    singular_values = np.linalg.svd(np.nan_to_num(problem.values), compute_uv=False)
    penalties = singular_values[1] * 0.9 ** np.arange(20)
    theirs = _soft_impute_in_r(problem.values, "svd", min(R_THRESHOLDS), penalties).seconds
    ours = best(partial(solve, named_solver("auto"), problem), repeats=2)
    yield within("auto, chromosome", ours, "R softImpute, 20-step path", theirs, limit=1)


def low_holes() -> Iterator[Row]:
    """Generated log2 intensities of 5,000 proteins × 50 samples, with a fifth of them censored."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(5000, 5)) @ rng.normal(size=(5, 50))
    intensities = rng.normal(24, 2, (5000, 1)) + 0.2 * factors + rng.normal(0, 0.3, factors.shape)
    problem, _ = hide(genefill.Dataset.of(intensities.T).problem(), Censored(0.2))
    as_random = best(partial(solve, named_solver("auto", holes="random"), problem), repeats=3)
    as_low = best(partial(solve, named_solver("auto"), problem), repeats=3)
    yield within("auto, 5,000 proteins × 50 with low holes", as_low, "itself, told they are random", as_random, limit=2)


def expression() -> Iterator[Row]:
    """scikit-learn's imputers get the genes as rows, so that the features are the few arrays."""
    from sklearn.impute import IterativeImputer, KNNImputer

    for study in ("eisen", "gasch"):
        problem, holdout = hide(Microarrays(study).load().problem(), Random())
        values = np.array(problem.values)
        complete = partial(genefill.complete, values)
        ours = best(complete, repeats=2)
        our_error = nrmse(holdout.truth, holdout.predicted(complete()))
        for imputer in (IterativeImputer(max_iter=3), KNNImputer(n_neighbors=10, weights="distance")):
            with warnings.catch_warnings(action="ignore"):
                theirs, completed = once(partial(imputer.fit_transform, values.T))
            their_error = nrmse(holdout.truth, holdout.predicted(completed.T))
            peer = f"{type(imputer).__name__} (NRMSE {their_error:.3f})"
            yield faster(f"auto, {study} (NRMSE {our_error:.3f})", ours, peer, theirs)


CASES = {
    case.__name__: case
    for case in (
        soft_impute,
        fancyimpute,
        ngmc,
        knn,
        mcimpute,
        mcimpute_square,
        magic,
        nnscb,
        lp_slgn,
        ensemble,
        auto,
        low_holes,
        expression,
    )
}
