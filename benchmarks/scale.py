"""Large inputs, each in a process of its own: the time with compilation, and the peak memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import genefill
from benchmarks.harness import Row, duration, gigabytes, isolated, once, time_in_process, verdict
from genefill.data.dataset import Problem
from genefill.data.priors import Annotations
from genefill.datasets.published import Microarrays
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.io.single_cell import annotated
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver

COLUMNS = ["what", "time", "peak memory", "target", "holds"]

CELLS_PER_TILE = 5000
"""Larger sets of cells repeat this many generated ones, since generating them all would be slow."""

SAMPLED_GENES = 8
"""highspy is timed on this many of Gasch's genes, since all of them would take hours."""


def _measure(
    what: str,
    timed_work: Callable[..., float],
    *arguments: object,
    most_bytes: float | None = None,
    most_seconds: float | None = None,
) -> Row:
    """Run `timed_work`, which returns its own time, in a new process, and compare it with whichever limits are set."""
    seconds, peak_bytes = isolated(timed_work, *arguments)
    limits = []
    limits_met = []
    if most_bytes is not None:
        limits.append(gigabytes(most_bytes))
        limits_met.append(peak_bytes <= most_bytes)
    if most_seconds is not None:
        limits.append(duration(most_seconds))
        limits_met.append(seconds <= most_seconds)
    holds = verdict(all(limits_met)) if limits else ""
    return [what, duration(seconds), gigabytes(peak_bytes), " and ".join(limits), holds]


def _time_solve(problem: Problem, solver: str, options: dict[str, Any]) -> float:
    return once(partial(solve, named_solver(solver, **options), problem)).seconds


def _time_fit_of_counts(counts_file: str, solver: str) -> float:
    counts = sparse.load_npz(counts_file)
    return once(partial(genefill.fit, counts, solver=solver)).seconds


def _tiled_counts(cells: int, genes: int, depth: float) -> sparse.csr_array:
    tile = SyntheticCounts(CELLS_PER_TILE, genes, 8, depth).load().values
    return sparse.vstack([tile] * (cells // CELLS_PER_TILE), "csr")


def large_map() -> Iterator[Row]:
    problem = Synthetic(genes=4000, symmetric=True).load().problem()
    options = {"rank": 60, "penalty": 0.05, "network_penalty": 0.05}
    yield _measure("NG-MC, 4,000 genes, one fit", _time_solve, problem, "ngmc", options, most_bytes=4e9)


def many_cells() -> Iterator[Row]:
    for cells in (5000, 50_000):
        sparse.save_npz("counts.npz", _tiled_counts(cells, genes=2000, depth=4), compressed=False)
        what = f"McImpute, {cells:,} cells × 2,000 genes"
        yield _measure(what, _time_fit_of_counts, "counts.npz", "mcimpute", most_bytes=4e9)


def sparse_cells() -> Iterator[Row]:
    counts = _tiled_counts(cells=100_000, genes=20_000, depth=0.06)
    density = counts.nnz / np.prod(counts.shape)
    annotated(counts[:30_000], range(30_000), range(20_000)).write_h5ad("cells.h5ad")
    what = f"`complete`, 30,000 cells × 20,000 genes, {density:.1%} non-zero"
    yield _measure(what, time_in_process, "complete", "cells.h5ad", most_bytes=4e9, most_seconds=300)

    sparse.save_npz("counts.npz", counts, compressed=False)
    yield _measure("`fit` with auto, 100,000 such cells", _time_fit_of_counts, "counts.npz", "auto", most_bytes=8e9)


def all_of_gasch() -> Iterator[Row]:
    problem = Microarrays("gasch").load().keeping(priors=["binding"], truths=[]).problem()
    options = {"rank": 50, "bound_only": False}
    yield _measure("NNSCB, all of Gasch, 4 restarts", _time_solve, problem, "nnscb", options, most_bytes=2e9)
    yield _measure("the same with ten times the genes", _time_solve, _repeat_genes(problem, 10), "nnscb", options)


def _repeat_genes(problem: Problem, times: int) -> Problem:
    """The problem with each gene's values and binding repeated under new names."""
    binding = problem.priors["binding"]
    genes = pd.Index([str(number) for number in range(times * problem.shape[1])])
    table = sparse.vstack([binding.features(problem.columns)] * times, "csr")
    priors = {"binding": Annotations(genes, table, binding.terms)}
    return replace(problem, values=np.tile(problem.values, times), columns=genes, priors=priors)


def network_of_gasch() -> Iterator[Row]:
    from reference.lp import objectives

    problem = replace(Microarrays("gasch").load().problem(), priors={})
    z_scores = np.nan_to_num(Scaling.by_column(problem.values).standardize(problem.values))
    gene_count = problem.shape[1]
    sampled_genes = range(0, gene_count, gene_count // SAMPLED_GENES)
    sampled = once(partial(objectives, z_scores, bound=1, genes=sampled_genes))
    theirs = sampled.seconds * gene_count / len(sampled_genes)
    what = f"LP-SLGN, all of Gasch (highspy, from {SAMPLED_GENES} genes: {duration(theirs)}; the target is a fifth)"
    yield _measure(what, _time_solve, problem, "lp_slgn", {}, most_bytes=4e9, most_seconds=theirs / 5)


CASES = {case.__name__: case for case in (large_map, sparse_cells, all_of_gasch, network_of_gasch, many_cells)}
