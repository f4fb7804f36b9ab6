"""What a solver is, and the one way to call it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from genefill.data.dataset import Kind, Matrix, Problem
from genefill.data.fit import Fit
from genefill.data.priors import BINDING, Prior
from genefill.data.related import Related
from genefill.support.errors import NotApplicable, Refusal, unknown
from genefill.support.resources import require_memory

REAL_VALUED: tuple[Kind, ...] = ("interactions", "expression")


class Solver(Protocol):
    """What a `solver` config builds: a class whose fields are its options.

    Attributes:
        kinds: The kinds of data that it accepts.
        outputs: The fields of `Fit` that it fills.

    It may also set:
        priors: "networks" or "binding", if it uses them. It is given no others. A related matrix comes as a network
            of similar genes, unless it declares "related" too.
        networks: The names of the networks that it wants. ``None`` is all that the dataset has.
        oriented: True if its result depends on which axis has the genes.
        working_scale: Its option `scale`, if it fits on a working scale.
        gives_draws: True if its fit of real values has `draws`. It then has the options `holes` and `limit` too.
        tied_to_units: True if its estimate isn't meant to follow a shift or a rescaling of the data.
        prefers_counts: True if a table whose kind isn't given is to be read as counts wherever it could be counts.
        uses_priors_on_counts: True if its priors guide its fit of counts too.
        uses_perturbed: True if it reads `problem.perturbed`.
        is_a_rule: True if it fills by a fixed rule, which holds for unmeasured genes too. Otherwise a gene with no
            data and no prior gets the `mean` control's estimate, unless the fit has intervals or draws.
        uninformed: A method that gives a problem's `Lines` that it has nothing to go on for, if its priors may know
            a gene and yet not help it.
        dependencies: A method that lists what else decides its result: the paths of files, and the versions of
            programs. It raises `NotApplicable` if one isn't installed.
    """

    @property
    def kinds(self) -> tuple[str, ...]: ...

    @property
    def outputs(self) -> tuple[str, ...]: ...

    def fit(self, problem: Problem) -> Fit: ...


def name_of(solver: Solver) -> str:
    return type(solver).__name__


def dependencies_of(solver: Solver) -> list[Path | str]:
    return solver.dependencies() if hasattr(solver, "dependencies") else []


def priors_for(solver: Solver, matrix: Matrix) -> list[str]:
    """The names of the priors that a solver is given."""
    declared = getattr(solver, "priors", ())
    names = []
    if "networks" in declared:
        available = [name for name in matrix.priors if name != BINDING]
        wanted = getattr(solver, "networks", None)
        for name in available if wanted is None else wanted:
            if name not in available:
                raise NotApplicable(str(unknown("network", name, available)))
            names.append(name)
    if BINDING in declared and BINDING in matrix.priors:
        names.append(BINDING)
    return names


def solve(solver: Solver, problem: Problem) -> Fit:
    """Fit with the priors that the solver declares, and refuse a result that isn't what it declared."""
    priors = {name: _as_declared(solver, name, problem.priors[name]) for name in priors_for(solver, problem)}
    fit = solver.fit(replace(problem, priors=priors))

    name = name_of(solver)
    lacking = [output for output in solver.outputs if getattr(fit, output, None) is None]
    if lacking:
        raise Refusal(f"{name} declares {' and '.join(lacking)} but returned none")
    if fit.estimate is not None and fit.estimate.shape != problem.shape:
        raise Refusal(f"{name} returned an estimate of shape {fit.estimate.shape}, not {problem.shape}")
    if isinstance(fit.estimate, np.ndarray) and not np.isfinite(fit.estimate).all():
        raise Refusal(f"{name} diverged or left holes: its estimate has NaN or infinite values")
    return fit


def _as_declared(solver: Solver, name: str, prior: Prior | Related) -> Prior | Related:
    if not isinstance(prior, Related) or "related" in getattr(solver, "priors", ()):
        return prior
    if prior.genes.empty:
        raise NotApplicable(f"{name} shares only samples with the matrix, and {name_of(solver)} can use only genes")
    return prior.network


def symmetrized(problem: Problem, estimate: Any) -> np.ndarray:
    """A float64 estimate, with (i, j) and (j, i) averaged if they are one measurement."""
    estimate = np.asarray(estimate)
    if problem.symmetric:
        return np.multiply(estimate + estimate.T, 0.5, dtype=np.float64)
    return estimate.astype(np.float64)


def require_dense(shape: tuple[int, ...], copies: float) -> None:
    """Refuse counts of which this many dense float32 copies would not fit in memory."""
    cells, genes = shape
    what = f"this method, on {cells:,} cells × {genes:,} genes,"
    require_memory(4 * copies * cells * genes, what, "keep fewer cells or genes")
