"""Large inputs, each in a process of its own: the time with compilation, and the peak memory."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

import genefill
from benchmarks.harness import duration, gigabytes, isolated, once
from benchmarks.overheads import quietly
from genefill.data.priors import Annotations
from genefill.datasets.published import Microarrays
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.io.single_cell import annotated
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver

COLUMNS = ["what", "time", "peak memory", "target", "holds"]


def _row(what, work, *arguments, most_bytes=np.inf, most_seconds=np.inf):
    seconds, peak = isolated(work, *arguments)
    limits = [gigabytes(most_bytes)] * (most_bytes < np.inf) + [duration(most_seconds)] * (most_seconds < np.inf)
    holds = "yes" if peak <= most_bytes and seconds <= most_seconds else "**no**"
    return [what, duration(seconds), gigabytes(peak), " and ".join(limits), holds * bool(limits)]


def _fit(problem, name, options):
    return once(partial(solve, named_solver(name, **options), problem))[0]


def _fit_counts(counts, name):
    return once(partial(genefill.fit, sparse.load_npz(counts), solver=name))[0]


def _counts(cells, genes, depth):
    """Tiles of 5,000 generated cells, which stand in for more."""
    tile = SyntheticCounts(5000, genes, 8, depth).load().values
    return sparse.vstack([tile] * (cells // 5000), "csr")


def large_map():
    problem = Synthetic(4000, symmetric=True).load().problem()
    settings = {"rank": 60, "penalty": 0.05, "network_penalty": 0.05}
    yield _row("NG-MC, 4,000 genes, one fit", _fit, problem, "ngmc", settings, most_bytes=4e9)


def many_cells():
    for cells in (5000, 50_000):
        sparse.save_npz("counts.npz", _counts(cells, 2000, 4), compressed=False)
        yield _row(f"McImpute, {cells:,} cells × 2,000 genes", _fit_counts, "counts.npz", "mcimpute", most_bytes=4e9)


def sparse_cells():
    counts = _counts(100_000, 20_000, 0.06)
    annotated(counts[:30_000], range(30_000), range(20_000)).write_h5ad("cells.h5ad")
    sparse.save_npz("counts.npz", counts, compressed=False)
    what = f"`complete`, 30,000 cells × 20,000 genes, {counts.nnz / 2e9:.1%} non-zero"
    yield _row(what, quietly, "complete", "cells.h5ad", most_bytes=4e9, most_seconds=300)
    yield _row("`fit` with auto, 100,000 such cells", _fit_counts, "counts.npz", "auto", most_bytes=8e9)


def all_of_gasch():
    gasch = Microarrays("gasch").load()
    problem, settings = gasch.keeping(["binding"], []).problem(), {"rank": 50, "bound_only": False}
    yield _row("NNSCB, all of Gasch, 4 restarts", _fit, problem, "nnscb", settings, most_bytes=2e9)
    binding, genes = problem.priors["binding"], pd.Index(map(str, range(61_520)))
    tiled = Annotations(genes, sparse.vstack([binding.features(problem.columns)] * 10, "csr"), binding.terms)
    larger = replace(problem, values=np.tile(problem.values, 10), columns=genes, priors={"binding": tiled})
    yield _row("the same with ten times the genes", _fit, larger, "nnscb", settings)


def network_of_gasch():
    from reference.lp import objectives

    problem = replace(Microarrays("gasch").load().problem(), priors={})
    x = np.nan_to_num((problem.values - np.nanmean(problem.values, axis=0)) / np.nanstd(problem.values, axis=0))
    theirs = once(partial(objectives, x, 1, range(0, 6152, 769)))[0] * 769
    what = f"LP-SLGN, all of Gasch (highspy, from 8 genes: {duration(theirs)}; the target is a fifth)"
    yield _row(what, _fit, problem, "lp_slgn", {}, most_bytes=4e9, most_seconds=theirs / 5)


ALL = {case.__name__: case for case in (large_map, sparse_cells, all_of_gasch, network_of_gasch, many_cells)}
