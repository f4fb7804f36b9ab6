"""Each solver against its peers, on the published data. A peer that would take minutes is timed on a sample."""

import time
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import sparse, special

import genefill
from benchmarks import peers
from benchmarks.harness import best, faster, isolated, once, within
from genefill import validation
from genefill.data.counts import size_factors
from genefill.datasets.published import Dream4, InteractionMap, Microarrays, SingleCells
from genefill.metrics import nrmse
from genefill.missingness import Random, hide
from genefill.solvers.base import solve
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.registry import named_solver

PENALTY = 25


@cache
def _map(study):
    return hide(InteractionMap(study).load().problem(), Random())[0]


def _in_r(values, mode, threshold, *penalties):
    values.tofile("x.bin")
    return peers.r("soft_impute.R", "x.bin", len(values), mode, threshold, *penalties)


def _first_fit(values):
    return once(lambda: genefill.fit(values, penalty=PENALTY, center=False))[0]


def soft_impute():
    for study in ("esp", "chromosome"):
        x = np.array(_map(study).values)
        fit = partial(genefill.fit, x, center=False)
        estimate, optimum = fit(penalty=PENALTY).estimate, fit(penalty=PENALTY, tolerance=1e-4).history[-1]
        objective = np.nansum((x - estimate) ** 2) / 2 + PENALTY * np.linalg.norm(estimate, "nuc")
        # R at its best: the mode and the loosest threshold that come within 1e-4 of the optimum.
        tried = {
            (mode, limit): _in_r(x, mode, limit, PENALTY) for mode in ("svd", "als") for limit in (3e-4, 1e-4, 1e-5)
        }
        seconds, setting = min((time, key) for key, (time, reached) in tried.items() if reached < optimum * (1 + 1e-4))
        ours = best(lambda fit=fit: fit(penalty=PENALTY), 10)
        yield faster(
            f"Soft-Impute, {study}, λ = 25",
            ours,
            f"R softImpute, {setting[0]}",
            seconds,
            10,
            objective < optimum * (1 + 1e-4),
        )
        np.save("x.npy", x)
        yield faster("the same", ours, "fancyimpute", peers.python("run_fancyimpute.py", "x.npy", PENALTY)[0], None)
        yield faster("the same, first call", isolated(_first_fit, x)[0], f"R softImpute, {setting[0]}", seconds, None)

        tuned, training = fit(), validation.hold_out(genefill.Dataset.of(x).problem(), whole_genes=False)[0].values
        path = min(_in_r(training, mode, 1e-3, *tuned.tables["validation"].penalty)[0] for mode in ("svd", "als"))
        refit = _in_r(x, *setting, tuned.chosen["penalty"])[0]
        yield faster(
            f"Soft-Impute, {study}, tuned path and refit", best(fit), "R softImpute, same penalties", path + refit, 10
        )


def ngmc():
    from reference.ngmc import descent

    problem, settings = _map("chromosome"), {"rank": 60, "penalty": 0.04, "network_penalty": 0.03}
    fit = partial(solve, named_solver("ngmc", networks=["ppi"], **settings), problem)
    ours, goal = best(fit, 3), fit().history[-1]
    scaled = (problem.values - np.nanmin(problem.values)) / (np.nanmax(problem.values) - np.nanmin(problem.values))
    links = problem.priors["ppi"].among(problem.rows)
    links = sparse.csr_array(links / np.maximum(links.sum(axis=1), 1)[:, None])
    start = time.perf_counter()
    for value in descent(scaled, links, 2 * special.logit(np.nanmean(scaled)), *settings.values()):
        if value <= goal or time.perf_counter() - start > 60 * ours:
            break
    peer = "Algorithm 1 in NumPy" + (f", stopped {value / goal - 1:.1%} short" if value > goal else "")
    yield faster("NG-MC, chromosome, one fit", ours, peer, time.perf_counter() - start, 10)


def knn():
    from sklearn.impute import KNNImputer

    x = np.array(_map("chromosome").values)
    theirs = best(lambda: KNNImputer(n_neighbors=10, weights="distance").fit_transform(x), 2)
    yield faster("kNN, chromosome", best(lambda: genefill.fit(x, solver="knn")), "scikit-learn KNNImputer", theirs, 5)


def mcimpute():
    from reference import mcimpute as reference

    for study in ("jurkat", "usoskin", "deng"):
        counts = SingleCells(study).load().values
        y, kept, factors = reference.logged(counts.toarray())
        fit = partial(genefill.fit, counts, solver="mcimpute")
        theirs, expected = once(partial(reference.nuclear, y))
        gap = np.log2(1 + np.asarray(fit().estimate)[:, kept] / factors) - expected
        error = np.linalg.norm(gap[y == 0]) / np.linalg.norm(expected[y == 0])
        target = None if study == "jurkat" else 10
        yield faster(
            f"McImpute, {study} (differs by {error:.2%})", best(fit, 2), "float64 SVDs", theirs, target, error < 0.01
        )


def magic():
    counts = SingleCells("pbmc3k").load().values
    sparse.save_npz("counts.npz", sparse.csr_matrix(counts))
    (theirs,) = peers.python("run_magic.py", "counts.npz", "magic.npy")
    ours, fit = once(lambda: genefill.fit(counts, solver="magic"))
    r = np.corrcoef(np.sqrt(fit.estimate / size_factors(counts)).ravel(), np.load("magic.npy").ravel())[0, 1]
    yield faster(f"MAGIC, pbmc3k (r = {r:.4f})", ours, "magic-impute", theirs, 1, r >= 0.99)


def nnscb():
    from sklearn.decomposition import NMF

    gasch = Microarrays("gasch").load()
    binding = gasch.priors["binding"]
    frame = pd.DataFrame(gasch.values, columns=gasch.columns).loc[:, binding.covers(gasch.columns)].fillna(0)
    x = np.hstack([np.maximum(2**frame - 1, 0), np.maximum(2**-frame - 1, 0)]).astype(np.float32)
    with warnings.catch_warnings(action="ignore"):
        theirs, model = once(lambda: NMF(50, max_iter=200, random_state=0).fit(x))
    fit = partial(genefill.fit, frame, solver="nnscb", log_base=2, rank=50, restarts=1)
    excess = fit(background_weight=0).diagnostics["relative_error"] * np.linalg.norm(x) / model.reconstruction_err_ - 1
    plain = best(lambda: fit(background_weight=0))
    yield faster(
        f"NNSCB, Gasch × Lee, λ = 0 (error {excess:+.1%})", plain, "scikit-learn NMF", theirs, 4, excess < 0.01
    )
    yield within("NNSCB with binding data", best(lambda: fit(binding=binding)), "itself without", plain, 2)


def lp_slgn():
    from reference.lp import objectives

    eisen = pd.DataFrame(Microarrays("eisen").load().values)
    alpha, dream = eisen.dropna(axis=1)[:18].to_numpy(), np.array(Dream4().load().values)
    for x, target in ((alpha, 20), (eisen[:18].dropna(axis=1).to_numpy(), 20), (dream, 3)):
        what, fit = (
            "LP-SLGN, {1:,} genes × {0}".format(*x.shape),
            partial(genefill.fit, x, solver="lp_slgn", standardize=False),
        )
        ours, (theirs, expected) = best(fit), once(partial(objectives, x, 1))
        same = abs(fit().diagnostics["summed_objective"] - expected.sum()) < 1e-5
        yield faster(what, ours, "warm highspy loop", theirs, target, same)
        if target == 20:
            sampled = best(partial(Programs("cvxpy", False).solve, x, x[:, :20], np.arange(20), [1]), 2)
            yield faster("the same", ours, "cvxpy loop, from 20 genes", sampled * x.shape[1] / 20, 100)
    fit = partial(genefill.fit, alpha, solver="lp_slgn", standardize=False)
    yield within("leave-one-out over ten bounds, alpha", best(partial(fit, bound=None), 2), "one fit", best(fit), 60)


def ensemble():
    from sklearn.ensemble import RandomForestRegressor

    x = np.array(Dream4().load().values)
    forest = RandomForestRegressor(1000, max_features="sqrt", n_jobs=-1)
    theirs = once(lambda: [forest.fit(np.delete(x, gene, 1), x[:, gene]) for gene in range(3)])[0] * 100 / 3
    ours = best(lambda: genefill.fit(x, solver="lp_slgn_ensemble"), 2)
    yield faster("LP-SLGN ensemble, DREAM4", ours, "GENIE3's forests, from 3 genes", theirs, 1)


def auto():
    problem = _map("chromosome")
    second = np.linalg.svd(np.nan_to_num(problem.values), compute_uv=False)[1]
    theirs = _in_r(problem.values, "svd", 1e-5, *(second * 0.9 ** np.arange(20)))[0]
    yield within(
        "auto, chromosome",
        best(partial(solve, named_solver("auto"), problem), 2),
        "R softImpute, 20-step path",
        theirs,
        1,
    )


def expression():
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer, KNNImputer

    for study in ("eisen", "gasch"):
        problem, holdout = hide(Microarrays(study).load().problem(), Random())
        x = np.array(problem.values)
        fill = partial(genefill.complete, x)
        ours, error = best(fill, 2), nrmse(holdout.truth, holdout.predicted(fill()))
        for imputer in (IterativeImputer(max_iter=3), KNNImputer(n_neighbors=10, weights="distance")):
            with warnings.catch_warnings(action="ignore"):
                theirs, whole = once(partial(imputer.fit_transform, x.T))
            peer = f"{type(imputer).__name__} (NRMSE {nrmse(holdout.truth, holdout.predicted(whole.T)):.3f})"
            yield faster(f"auto, {study} (NRMSE {error:.3f})", ours, peer, theirs, None)


_CASES = soft_impute, ngmc, knn, mcimpute, magic, nnscb, lp_slgn, ensemble, auto, expression
ALL = {case.__name__: case for case in _CASES}
