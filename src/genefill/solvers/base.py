"""What a solver is, what it returns, and the one way to call it."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from genefill.data.dataset import Kind, Matrix, Problem
from genefill.data.fit import Fit
from genefill.data.priors import BINDING, Prior
from genefill.support.errors import NotApplicable, Refusal, unknown
from genefill.support.resources import require_memory

REAL_VALUED: tuple[Kind, ...] = ("interactions", "expression")
BYTES_PER_ENTRY = 80
"""The least that a solver needs for a dense matrix."""


class Solver(Protocol):
    """What a `solver` config builds: a class whose fields are its options.

    Attributes:
        kinds: The kinds of data that it accepts.
        outputs: The fields of `Fit` that it fills.

    It may also set:
        priors: "networks" or "binding", if it uses them. It is given no others.
        networks: The names of the networks that it wants. ``None`` is all that the dataset has.
        oriented: True if its result depends on which axis has the genes.
        tied_to_units: True if its estimate isn't meant to follow a shift or a rescaling of the data.
    """

    @property
    def kinds(self) -> tuple[str, ...]: ...

    @property
    def outputs(self) -> tuple[str, ...]: ...

    def fit(self, problem: Problem) -> Fit: ...


def check_applies(solver: Solver, matrix: Matrix) -> None:
    name = type(solver).__name__
    if missing := [member for member in ("kinds", "outputs", "fit") if not hasattr(solver, member)]:
        raise Refusal(f"{name} is not a solver: it lacks {' and '.join(missing)}")
    if matrix.kind not in solver.kinds:
        hint = "; if it is counts, say so with --kind (dataset.kind)" * (solver.kinds == ("counts",))
        raise NotApplicable(f"{name} takes {' or '.join(solver.kinds)}, and this is {matrix.kind}{hint}")
    if getattr(matrix, "guessed", False) and (matrix.kind == "counts" or getattr(solver, "oriented", False)):
        raise Refusal(
            "the labels don't show whether genes are in rows or columns; say with --genes-in (dataset.genes_in)"
        )
    if matrix.kind != "counts":
        what = f"fitting a {matrix.shape[0]:,} × {matrix.shape[1]:,} matrix"
        require_memory(BYTES_PER_ENTRY * matrix.values.size, what, "keep fewer genes or samples")


def check_fills(solver: Solver) -> None:
    if "estimate" not in getattr(solver, "outputs", ["estimate"]):
        raise Refusal(f"{type(solver).__name__} gives no estimate to fill holes with")


def check_uses_priors(solver: Solver, matrix: Matrix) -> None:
    """For priors that a user gave for this one solver."""
    used = priors_for(solver, matrix) if matrix.kind != "counts" else []
    if ignored := [name for name in matrix.priors if name not in used]:
        takers = "nnscb" if BINDING in ignored else "auto or ngmc, on scores or expression"
        raise Refusal(f"{type(solver).__name__} would ignore the prior {ignored[0]!r}; leave it out, or use {takers}")


def priors_for(solver: Solver, matrix: Matrix) -> list[str]:
    """The names of the priors that a solver is given."""
    uses = getattr(solver, "priors", ())
    networks = [name for name in matrix.priors if name != BINDING]
    wanted = getattr(solver, "networks", None) if "networks" in uses else []
    for name in wanted or []:
        if name not in networks:
            raise NotApplicable(str(unknown("network", name, networks)))
    return [*(networks if wanted is None else wanted), *{BINDING}.intersection(uses, matrix.priors)]


def solve(solver: Solver, problem: Problem) -> Fit:
    """Fit, and refuse a result that isn't what the solver declared."""
    check_applies(solver, problem)
    problem = replace(problem, priors={name: problem.priors[name] for name in priors_for(solver, problem)})
    covered = {f"covered.{name}": _covered(name, prior, problem) for name, prior in problem.priors.items()}
    fit, name = solver.fit(problem), type(solver).__name__
    if missing := [output for output in solver.outputs if getattr(fit, output, None) is None]:
        raise Refusal(f"{name} declares {' and '.join(missing)} but returned none")
    if fit.estimate is not None and fit.estimate.shape != problem.shape:
        raise Refusal(f"{name} returned an estimate of shape {fit.estimate.shape}, not {problem.shape}")
    if isinstance(fit.estimate, np.ndarray) and not np.isfinite(fit.estimate).all():
        raise Refusal(f"{name} diverged: its estimate is not finite")
    return replace(fit, diagnostics={**covered, **fit.diagnostics})


def _covered(name: str, prior: Prior, problem: Problem) -> int:
    if not (count := int(prior.covers(problem.genes).sum())):
        ours, theirs = (", ".join(map(str, labels[:3])) for labels in (problem.genes, prior.genes))
        raise Refusal(
            f"the prior {name!r} has none of the matrix's genes ({ours}, …): it has {theirs}, …; "
            "give an aliases file, or check which axis has the genes"
        )
    return count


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
