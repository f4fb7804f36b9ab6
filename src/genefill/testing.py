"""The contract that every solver keeps. Call `check_solver` from a test of your own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genefill import api
from genefill.data.dataset import Dataset, Problem
from genefill.data.fit import Fit
from genefill.data.priors import BINDING, Annotations, Network, Prior
from genefill.missingness import Random, hide
from genefill.numerics.timing import timed
from genefill.solvers.base import Solver, priors_for, solve
from genefill.solvers.registry import named_solver
from genefill.support.errors import Refusal

ROWS, COLUMNS = 24, 30


def check_solver(solver: Solver | str) -> None:
    """Raise `AssertionError` at the first breach, on small data of each kind that the solver declares.

    The same seed gives the same result, without compiling again; hidden values change nothing; a symmetric map
    gives a symmetric estimate; the estimate follows a change of units, unless the solver is `tied_to_units`;
    `complete` keeps observed values bit for bit; awkward input gives a finite result or a one-line refusal;
    and a fit that is cut short says so.
    """
    solver = named_solver(solver) if isinstance(solver, str) else solver
    for number, dataset in enumerate(_datasets(solver)):
        problem, holdout = hide(dataset.problem(), Random(0.15))
        assert holdout is not None
        first = solve(solver, problem)
        with timed() as timing:
            _check_equal(first, solve(solver, problem), "the same seed gave another")
        _require(not timing.compilations, "a second fit of the same data compiled again")

        changed = dataset.values.copy()
        changed[holdout.rows, holdout.columns] += 7
        changed = np.fmax(changed, changed.T) if dataset.symmetric else changed
        other, _ = hide(replace(dataset, values=changed).problem(), Random(0.15))
        _check_equal(first, solve(solver, other), "changing the hidden values changed the")
        _check_outputs(solver, problem, first)
        if "estimate" in solver.outputs:
            _check_units(solver, problem, first)
            _check_complete(solver, problem)
        if number == 0:
            _check_awkward(solver, problem)


def _require(holds: Any, breach: str) -> None:
    if not holds:
        raise AssertionError(breach)


def _datasets(solver: Solver) -> Iterator[Dataset]:
    rng = np.random.default_rng(0)
    rows, columns = rng.normal(size=(ROWS, 3)), rng.normal(size=(COLUMNS, 3))
    genes = pd.Index([f"G{number}" for number in range(COLUMNS)])
    samples = pd.Index([f"S{number}" for number in range(ROWS)])
    table, noise = (rows @ columns.T + rng.normal(0, 0.3, (ROWS, COLUMNS)), rng.normal(0, 0.2, (COLUMNS, COLUMNS)))
    priors: dict[str, Prior] = {
        "network": Network.of(genes, genes[np.argsort(columns @ columns.T)[:, -2]]),
        BINDING: Annotations.of(genes, columns.argmax(axis=1)),
    }
    frames = [
        ("expression", pd.DataFrame(table / 2, samples, genes)),
        ("interactions", pd.DataFrame(columns @ columns.T + noise + noise.T, genes, genes)),
        ("interactions", pd.DataFrame(table, samples, genes)),
        ("counts", pd.DataFrame(rng.poisson(4 * np.exp(table / 2)), samples, genes)),
    ]
    for kind, frame in frames:
        if kind in solver.kinds:
            dataset = Dataset.of(frame, kind=kind, priors={} if kind == "counts" else priors)  # type: ignore[arg-type]
            yield dataset.keeping(priors_for(solver, dataset), [])


def _check_equal(first: Fit, second: Fit, breach: str) -> None:
    for name in ("estimate", "lower", "upper", "modules", "network", "history"):
        if getattr(first, name) is not None:
            _require(np.array_equal(getattr(first, name), getattr(second, name)), f"{breach} {name}")
    _require(dict(first.chosen) == dict(second.chosen), f"{breach} choice of settings")


def _check_outputs(solver: Solver, problem: Problem, fit: Fit) -> None:
    genes = problem.shape[1]
    for name in solver.outputs:
        found = np.asarray(getattr(fit, name))
        shape = {"modules": (len(found), genes), "network": (genes, genes)}.get(name, problem.shape)
        _require(found.shape == shape, f"the {name} has the shape {found.shape}, not {shape}")
        _require(np.isfinite(found).all(), f"the {name} is not finite")
        if name in ("estimate", "lower", "upper"):
            _require(not problem.symmetric or np.array_equal(found, found.T), f"the {name} is not symmetric")
            _require(problem.kind != "counts" or found.min() >= 0, f"the {name} has negative counts")
    if "lower" in solver.outputs:
        _require((np.asarray(fit.lower) <= np.asarray(fit.upper)).all(), "an interval ends before it starts")


def _check_units(solver: Solver, problem: Problem, fit: Fit) -> None:
    if problem.kind != "counts" and not getattr(solver, "tied_to_units", False):
        moved = np.asarray(solve(solver, replace(problem, values=40 * problem.values + 300)).estimate)
        gap = np.abs((moved - 300) / 40 - np.asarray(fit.estimate)).max()
        _require(gap < 0.02 * np.nanstd(problem.values), f"the estimate doesn't follow a change of units, by {gap:.2g}")


def _check_complete(solver: Solver, problem: Problem) -> None:
    values = problem.values.toarray() if problem.kind == "counts" else problem.values
    frame, priors = pd.DataFrame(values, problem.rows, problem.columns), dict(problem.priors)
    binding = priors.pop(BINDING, None)
    whole = api.complete(frame, solver=solver, kind=problem.kind, networks=priors, binding=binding).to_numpy()
    _require(np.array_equal(whole[problem.observed], values[problem.observed]), "`complete` changed observed values")


def _check_awkward(solver: Any, problem: Problem) -> None:
    counts = problem.kind == "counts"
    values = problem.values.toarray() if counts else problem.values
    rows, columns, hole = np.arange(len(values))[:, None], np.arange(values.shape[1]), 0 if counts else np.nan
    cases: dict[str, tuple[Any, np.ndarray]] = {
        "an empty row": (solver, np.where(rows == 1, hole, values)),
        "an empty column": (solver, np.where(columns == 1, hole, values)),
        "a constant column": (solver, np.where(columns == 2, 3, values)),
        "one value throughout": (solver, values * 0 + 3),
        "integers": (solver, np.nan_to_num(2 * values).astype(int)),
        "one column": (solver, values[:, :1]),
    }
    options = getattr(solver, "__dataclass_fields__", {})
    if "rank" in options:
        cases["a rank above the matrix's size"] = replace(solver, rank=1000), values
    for case, (variant, matrix) in cases.items():
        frame = pd.DataFrame(matrix, problem.rows, problem.columns[: matrix.shape[1]])
        try:
            awkward = Dataset.of(frame, kind=problem.kind, priors=problem.priors).problem()
            _check_outputs(variant, awkward, solve(variant, awkward))
        except Refusal as refusal:
            _require("\n" not in str(refusal) and "diverged" not in str(refusal), f"on {case}: {refusal}")
        except Exception as error:
            raise AssertionError(f"on {case}: {type(error).__name__}: {error}") from error
    if "max_steps" in options:
        cut_short = solve(
            replace(solver, max_steps=1, **{"tolerance": 1e-12} if "tolerance" in options else {}), problem
        )
        _require(not cut_short.converged, "a fit of one step claims to have converged")
