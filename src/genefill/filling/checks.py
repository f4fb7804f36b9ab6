"""Refuse a solver and a matrix that don't go together, before any work is done."""

from collections.abc import Callable

from genefill.data.counts import why_not_counts
from genefill.data.dataset import Kind, Matrix
from genefill.data.fit import MOST_DRAWS
from genefill.data.priors import BINDING
from genefill.data.related import Related
from genefill.io.inputs import Input, examples
from genefill.solvers.base import Solver, dependencies_of, name_of, priors_for
from genefill.solvers.selection.solver import holes_of
from genefill.solvers.wrappers.scaled import Scaled, scale_of
from genefill.support.errors import NotApplicable, Refusal
from genefill.support.resources import require_memory

LEAST_BYTES_PER_ENTRY = 80
"""What the leanest solver needs for a dense matrix."""
BYTES_PER_DRAWN_ENTRY = 24
"""A draw is held as it was drawn, merged with the observed values, and in the input's layout."""
FEW_GENES_COVERED = 0.5
"""A genome-wide network knows most genes, so one that knows fewer than this probably names them otherwise."""


def read_for(solver: Solver, kind: Kind | None, read: Callable[[Kind | None], Input]) -> Input:
    """Read a matrix as the kind that is given. A method for counts settles the kind, so the user need not say."""
    if kind is not None:
        return read(kind)
    if _takes_only_counts(solver):
        return read("counts")
    source = read(None)
    if getattr(solver, "prefers_counts", False) and _is_table_of_counts(source.dataset):
        del source  # Two copies of a large table need not be held at once.
        return read("counts")
    return source


def _takes_only_counts(solver: Solver) -> bool:
    return getattr(solver, "kinds", ()) == ("counts",)


def _is_table_of_counts(matrix: Matrix) -> bool:
    """Whether a matrix that was read as real values could be counts."""
    if matrix.kind == "counts" or matrix.symmetric:
        return False
    return bool(matrix.observed.all()) and not why_not_counts(matrix.values)


def check_is_solver(solver: Solver) -> None:
    lacking = [member for member in ("kinds", "outputs", "fit") if not hasattr(solver, member)]
    if lacking:
        raise Refusal(f"{name_of(solver)} is not a solver: it lacks {' and '.join(lacking)}")


def check_gives_estimate(solver: Solver) -> None:
    if "estimate" not in solver.outputs:
        raise Refusal(f"{name_of(solver)} gives no estimate to fill holes with")


def check_gives_draws(solver: Solver, matrix: Matrix, count: int) -> None:
    if matrix.kind == "counts":
        raise Refusal("draws are for real values; test counts as they are, since their zeros are counts too")
    if not getattr(solver, "gives_draws", False):
        raise Refusal(f"{name_of(solver)} gives no draws; use auto or selection")
    if count > MOST_DRAWS:
        raise Refusal(f"at most {MOST_DRAWS} draws are given, not {count:,}; 20 are usually enough")
    require_memory(BYTES_PER_DRAWN_ENTRY * count * matrix.values.size, f"making {count} draws", "ask for fewer")


def check_applies(solver: Solver, source: Input) -> None:
    """The solver takes this kind of data, the axis with the genes is known if that matters, and there is memory."""
    dataset = source.dataset
    if dataset.kind == "counts" and (isinstance(solver, Scaled) or scale_of(solver) not in (None, "auto")):
        raise NotApplicable("a scale is for real values, and these are counts; for bulk counts say --kind expression")
    is_told_of_holes = holes_of(solver) not in (None, "auto") or getattr(solver, "limit", None) is not None
    if dataset.kind == "counts" and holes_of(solver) and is_told_of_holes:
        raise NotApplicable("the sort of holes and a limit are for real values, and these are counts")
    if dataset.kind not in solver.kinds:
        reason = f"{name_of(solver)} takes {' or '.join(solver.kinds)}, and this is {dataset.kind}"
        if _takes_only_counts(solver):
            reason += "; if it is counts, say so with --kind (dataset.kind)"
        raise NotApplicable(reason)

    dependencies_of(solver)  # which refuses a program that isn't installed

    orientation_matters = dataset.kind == "counts" or getattr(solver, "oriented", False)
    if source.orientation_guessed and orientation_matters:
        raise Refusal(
            "the labels don't show whether genes are in rows or columns; say with --genes-in (dataset.genes_in)"
        )

    if dataset.kind != "counts":
        what = f"fitting a {dataset.shape[0]:,} × {dataset.shape[1]:,} matrix"
        require_memory(LEAST_BYTES_PER_ENTRY * dataset.values.size, what, "keep fewer genes or samples")


def check_uses_perturbed(solver: Solver, matrix: Matrix) -> None:
    if matrix.perturbed is not None and not getattr(solver, "uses_perturbed", False):
        raise Refusal(f"{name_of(solver)} would ignore the perturbed genes; leave them out, or use lp_slgn_ensemble")


def check_uses_priors(solver: Solver, matrix: Matrix) -> None:
    """A prior that the user gave for this one solver must not be ignored in silence."""
    uses_priors = matrix.kind != "counts" or getattr(solver, "uses_priors_on_counts", False)
    used = priors_for(solver, matrix) if uses_priors else []
    ignored = [name for name in matrix.priors if name not in used]
    if ignored:
        instead = "nnscb" if BINDING in ignored else "auto or ngmc, on scores or expression"
        raise Refusal(f"{name_of(solver)} would ignore the prior {ignored[0]!r}; leave it out, or use {instead}")


def genes_covered(solver: Solver, matrix: Matrix) -> dict[str, int]:
    """How many of the matrix's genes each of the solver's priors knows. A prior that knows none is refused."""
    covered = {}
    for name in priors_for(solver, matrix):
        prior = matrix.priors[name]
        covered[name] = int(prior.covers(matrix.genes).sum())
        if not covered[name] and not isinstance(prior, Related):  # which may share the samples instead
            raise Refusal(
                f"the prior {name!r} has none of the matrix's genes ({examples(matrix.genes)}): "
                f"it has {examples(prior.genes)}; give an aliases file, or check which axis has the genes"
            )
    return covered


def notes_on_coverage(matrix: Matrix) -> list[str]:
    """A screen's network may know only its queries or only its library, so the better covered axis counts."""
    axes = (matrix.rows, matrix.columns) if matrix.kind == "interactions" else (matrix.columns,)
    notes = []
    for name, prior in matrix.priors.items():
        share = max(prior.covers(genes).mean() for genes in axes)
        if name != BINDING and not isinstance(prior, Related) and share < FEW_GENES_COVERED:
            notes.append(
                f"the prior {name} knows only {share:.0%} of the genes; if it has other names for them "
                f"({examples(prior.genes)}), give --aliases (aliases=)"
            )
    return notes
