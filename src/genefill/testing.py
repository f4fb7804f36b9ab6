"""The contract that every solver keeps. Call `check_solver` from a test of your own."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genefill import api
from genefill.data.dataset import Dataset, Kind, Problem
from genefill.data.fit import Fit
from genefill.data.priors import BINDING, Annotations, Network, Prior
from genefill.filling.checks import check_is_solver
from genefill.missingness import Random, hide
from genefill.numerics.timing import timed
from genefill.solvers.base import Solver, priors_for, solve
from genefill.solvers.registry import named_solver
from genefill.support.errors import Refusal

SAMPLES = 24
GENES = 30
"""The data are small, so that a check takes seconds, and not square, so that mixing up the axes shows."""
HIDDEN_SHARE = 0.15
"""Enough for nearly every row and column to have a hole."""
UNITS_TOLERANCE = 0.02
"""How far, in standard deviations, an estimate may stray when the units change. float32 rounding grows in a fit."""


def check_solver(solver: Solver | str) -> None:
    """Raise `AssertionError` at the first breach, on small data of each kind that the solver declares.

    The same seed gives the same result, without compiling again; a symmetric map gives a symmetric estimate; the
    estimate follows a change of units, unless the solver is `tied_to_units`; `complete` keeps observed values bit
    for bit; awkward input gives a finite result or a one-line refusal; and a fit that is cut short says so.

    Args:
        solver: A solver of your own, or a packaged solver's name.
    """
    if isinstance(solver, str):
        solver = named_solver(solver)
    check_is_solver(solver)
    problems = [hide(dataset.problem(), Random(HIDDEN_SHARE))[0] for dataset in _datasets(solver)]
    for problem in problems:
        fit = solve(solver, problem)
        _check_repeats(solver, problem, fit)
        _check_outputs(solver, problem, fit)
        if "estimate" in solver.outputs:
            _check_units(solver, problem, fit)
            _check_complete(solver, problem)
    if problems:
        _check_awkward_input(solver, problems[0])
        _check_cut_short(solver, problems[0])


def _require(holds: Any, breach: str) -> None:
    if not holds:
        raise AssertionError(breach)


def _datasets(solver: Solver) -> Iterator[Dataset]:
    """Noisy data of rank 3, with priors that fit it."""
    rng = np.random.default_rng(0)
    sample_factors = rng.normal(size=(SAMPLES, 3))
    gene_factors = rng.normal(size=(GENES, 3))
    samples = pd.Index([f"S{number}" for number in range(SAMPLES)])
    genes = pd.Index([f"G{number}" for number in range(GENES)])
    table = sample_factors @ gene_factors.T + rng.normal(0, 0.3, (SAMPLES, GENES))
    similarity = gene_factors @ gene_factors.T
    noise = rng.normal(0, 0.2, (GENES, GENES))
    priors: dict[str, Prior] = {
        "network": Network.of(genes, genes[np.argsort(similarity)[:, -2]]),
        BINDING: Annotations.of(genes, gene_factors.argmax(axis=1)),
    }
    frames: list[tuple[Kind, pd.DataFrame]] = [
        ("expression", pd.DataFrame(table / 2, samples, genes)),
        ("interactions", pd.DataFrame(similarity + noise + noise.T, genes, genes)),
        ("interactions", pd.DataFrame(table, samples, genes)),
        ("counts", pd.DataFrame(rng.poisson(4 * np.exp(table / 2)), samples, genes)),
    ]
    for kind, frame in frames:
        if kind in solver.kinds:
            dataset = Dataset.of(frame, kind=kind, priors={} if kind == "counts" else priors)
            yield dataset.keeping(priors_for(solver, dataset), [])


def _check_repeats(solver: Solver, problem: Problem, first: Fit) -> None:
    with timed() as timing:
        second = solve(solver, problem)
    for name in ("estimate", "lower", "upper", "modules", "network", "history"):
        if getattr(first, name) is not None:
            _require(np.array_equal(getattr(first, name), getattr(second, name)), f"the same seed gave another {name}")
    _require(dict(first.chosen) == dict(second.chosen), "the same seed gave another choice of settings")
    _require(not timing.compilations, "a second fit of the same data compiled again")


def _check_outputs(solver: Solver, problem: Problem, fit: Fit) -> None:
    genes = problem.shape[1]
    for name in solver.outputs:
        output = np.asarray(getattr(fit, name))
        shapes = {"modules": (len(output), genes), "network": (genes, genes)}
        shape = shapes.get(name, problem.shape)
        _require(output.shape == shape, f"the {name} has the shape {output.shape}, not {shape}")
        _require(np.isfinite(output).all(), f"the {name} is not finite")
        is_per_entry = name in ("estimate", "lower", "upper")
        if is_per_entry and problem.symmetric:
            _require(np.array_equal(output, output.T), f"the {name} is not symmetric")
        if is_per_entry and problem.kind == "counts":
            _require(output.min() >= 0, f"the {name} has negative counts")
    if "lower" in solver.outputs:
        _require((np.asarray(fit.lower) <= np.asarray(fit.upper)).all(), "an interval ends before it starts")


def _check_units(solver: Solver, problem: Problem, fit: Fit) -> None:
    if problem.kind == "counts" or getattr(solver, "tied_to_units", False):
        return
    factor = 40
    offset = 300
    in_other_units = solve(solver, replace(problem, values=factor * problem.values + offset)).estimate
    gap = np.abs((np.asarray(in_other_units) - offset) / factor - np.asarray(fit.estimate)).max()
    allowed = UNITS_TOLERANCE * np.nanstd(problem.values)
    advice = "if that is meant, as with a penalty in the data's units, give the class `tied_to_units = True`"
    _require(gap < allowed, f"the estimate doesn't follow a change of units, by {gap:.2g}; {advice}")


def _dense(problem: Problem) -> np.ndarray:
    return problem.values.toarray() if problem.kind == "counts" else problem.values


def _check_complete(solver: Solver, problem: Problem) -> None:
    values = _dense(problem)
    frame = pd.DataFrame(values, problem.rows, problem.columns)
    networks = dict(problem.priors)
    binding = networks.pop(BINDING, None)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit's notes
        filled = api.complete(frame, solver=solver, kind=problem.kind, networks=networks, binding=binding).to_numpy()
    _require(np.array_equal(filled[problem.observed], values[problem.observed]), "`complete` changed observed values")


def _options(solver: Solver) -> set[str]:
    return set(getattr(solver, "__dataclass_fields__", ()))


def _check_awkward_input(solver: Any, problem: Problem) -> None:
    values = _dense(problem)
    hole = 0 if problem.kind == "counts" else np.nan
    rows, columns = np.indices(values.shape)
    cases = {
        "an empty row": np.where(rows == 1, hole, values),
        "an empty column": np.where(columns == 1, hole, values),
        "a constant column": np.where(columns == 2, 3, values),
        "one value throughout": np.where(np.isnan(values), np.nan, 3),
        "integers": np.nan_to_num(2 * values).astype(int),
        "one column": values[:, :1],
    }
    for case, matrix in cases.items():
        _check_survives(solver, problem, matrix, case)
    if "rank" in _options(solver):
        _check_survives(replace(solver, rank=1000), problem, values, "a rank above the matrix's size")


def _check_survives(solver: Solver, like: Problem, matrix: np.ndarray, case: str) -> None:
    frame = pd.DataFrame(matrix, like.rows, like.columns[: matrix.shape[1]])
    try:
        problem = Dataset.of(frame, kind=like.kind, priors=like.priors).problem()
        _check_outputs(solver, problem, solve(solver, problem))
    except Refusal as refusal:
        _require("\n" not in str(refusal) and "diverged" not in str(refusal), f"on {case}: {refusal}")
    except Exception as error:
        raise AssertionError(f"on {case}: {type(error).__name__}: {error}") from error


def _check_cut_short(solver: Any, problem: Problem) -> None:
    if "max_steps" not in _options(solver):
        return
    hurried = replace(solver, max_steps=1)
    if "tolerance" in _options(solver):
        hurried = replace(hurried, tolerance=1e-12)
    _require(not solve(hurried, problem).converged, "a fit of one step claims to have converged")
