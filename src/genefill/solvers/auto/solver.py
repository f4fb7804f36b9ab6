"""The default for filling a matrix: several strong models, combined as held-out entries show best."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from genefill.data.dataset import Lines, Problem
from genefill.data.fit import Fit, Rehearsal, Side
from genefill.numerics.iteration import numerics
from genefill.numerics.scale import Scale, WorkingScale
from genefill.solvers.auto.batches import blend_with_whole, find_batches
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.auto.limits import LONGEST_KERNEL
from genefill.solvers.auto.measured import Stacked, part_of, stack_members
from genefill.solvers.auto.members import Part
from genefill.solvers.auto.related import related_in, without_related
from genefill.solvers.auto.unmeasured import fill_from_priors
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.count_model import CountModel
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.posterior import Posterior
from genefill.solvers.selection.sampling import Sampler
from genefill.solvers.selection.solver import Holes, mechanism_of
from genefill.solvers.wrappers.scaled import fit_on_working_scale
from genefill.support.errors import Refusal
from genefill.support.options import Finite
from genefill.support.resources import require_memory

FEWEST_VALUES = 4
"""With fewer, there is nothing to train on, calibrate on and fit to."""
BYTES_PER_ENTRY = 300
"""The features are some forty float32 matrices, and two folds may hold theirs at once."""


@dataclass(frozen=True)
class Auto:
    """Chooses its scale and its models by the problem, and has nothing to tune.

    Counts go to `CountModel`. Other data are taken to their working scale, as `Scaled` describes, and are filled
    there by stacking (Wolpert, Neural Networks 5, 1992)::

        estimate = centre + Σₘ weightₘ · estimateₘ + trust · neural net(features)

    The members m are `PairGP` and `GaussianEM`, as the matrix's shape allows, or Soft-Impute if it is too large for
    both. They are fitted to folds that each lack some entries. On those entries the weights are fitted, and small
    neural nets learn to correct the blend and to say how far off it may be. Genes with no measurement get a second
    stack, which learns from the priors.

    Each related matrix gives every member a second form, which is fitted to what the related values leave and also
    takes the lines' similarity from there. A form that is no better on held-out entries is dropped.

    If the holes are low or high, `Selection`'s sampler draws them. The stack then predicts the share of each hole's
    draws that were lost by chance, since those are like the observed values.

    Args:
        networks: The names of the priors to use. ``None`` is all of them.
        scale: The transform: "linear", "log" or "logit". "auto" chooses it from the data.
        holes: Which values go missing: "low", "high" or "random". "auto" tests the data for that.
        limit: A hard detection limit in the input's units, if it is known.
        without: Parts to leave out, to measure what they contribute.

    Example:
        >>> import genefill, numpy as np
        >>> table = np.outer(np.arange(1.0, 31), np.arange(1.0, 21))
        >>> table[9, 9] = np.nan
        >>> fit = genefill.fit(table, solver="auto")
        >>> bool(95 < fit.lower[9, 9] < fit.upper[9, 9] < 105)
        True
    """

    networks: tuple[str, ...] | None = None
    without: tuple[Part, ...] = ()
    scale: Scale = "auto"
    holes: Holes = "auto"
    limit: Finite | None = None

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate", "lower", "upper")
    priors = ("networks", "related")
    gives_draws = True

    @property
    def working_scale(self) -> Scale:
        return self.scale

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return replace(CountModel().fit(problem), chosen={"models": "count_model", "why": "the data are counts"})
        if np.count_nonzero(problem.observed) < FEWEST_VALUES:
            raise Refusal("too few values are observed to hold any out")
        require_memory(BYTES_PER_ENTRY * problem.values.size, "auto", "keep fewer genes or samples")
        return fit_on_working_scale(self._fit_working, problem, self.scale)

    def _fit_working(self, problem: Problem, working: WorkingScale) -> Fit:
        layout = Layout.of(problem)
        side, limits = mechanism_of(layout, working, self.holes, self.limit)
        problem, notes = self._with_usable_priors(problem)
        with numerics():
            prediction, stacked = self._predict_measured(problem)
            fill_from_priors(problem, prediction)
        prediction = Prediction(*(symmetrized(problem, matrix) for matrix in prediction))
        sampler = Sampler(layout, side, limits)

        @cache  # for random holes it is needed only if draws are asked for
        def posterior() -> Posterior:
            return sampler.sample().recentred(*prediction)

        estimate, lower, upper = prediction if side is None else _with_censored_holes(prediction, posterior())
        members = _members_table(stacked)
        return Fit(
            estimate=estimate,
            lower=lower,
            upper=upper,
            draws=sampler.draws_for_comparing(lambda count: posterior().completions(count)),
            rehearsals=stacked.rehearsals if side is None else None,
            censoring=posterior().censoring if side else None,
            chosen={"holes": side or "random", **_account_of(problem, members, side)},
            tables={"members": members},
            diagnostics={"trust_in_stack": stacked.stack.trust},
            notes=notes + _notes_on_related(problem, stacked),
        )

    def _with_usable_priors(self, problem: Problem) -> tuple[Problem, tuple[str, ...]]:
        """The problem, and a note if its priors had to be dropped."""
        if "priors" in self.without:
            return replace(problem, priors={}), ()
        genes = max(problem.shape) if problem.kind == "interactions" else problem.shape[1]
        if without_related(problem).priors and genes > LONGEST_KERNEL:
            note = f"auto uses no gene network past {LONGEST_KERNEL:,} genes"
            return replace(problem, priors=related_in(problem)), (note,)
        return problem, ()

    def _predict_measured(self, problem: Problem) -> tuple[Prediction, Stacked]:
        """The prediction for the lines that have values, and the last stack that was trained for it.

        An entry that is in several batches, as those of a bridging line are, takes its prediction from the one in
        which its row and column have most values. The whole matrix is modelled only if the batches leave an entry out.
        """
        prediction = Prediction(*np.zeros((3, *problem.shape)))
        most_evidence = np.zeros(problem.shape, np.int32)
        batches = find_batches(problem)
        for batch in batches:
            observed = problem.observed & np.outer(batch.rows, batch.columns)
            row_counts = observed.sum(axis=1)
            column_counts = observed.sum(axis=0)
            lines = Lines(row_counts > 0, column_counts > 0)
            evidence = np.where(np.outer(*lines), row_counts[:, None] + column_counts, 0)
            stacked = self._predict_part(problem, lines, evidence > most_evidence, into=prediction)
            most_evidence = np.maximum(evidence, most_evidence)

        left_out = np.outer(*problem.measured) & (most_evidence == 0)
        if left_out.any():
            stacked = self._predict_part(problem, problem.measured, left_out, into=prediction)
        if batches and "gaussian_em" in stacked.errors:
            blend_with_whole(problem, prediction)
        if batches or stacked.rehearsals is None:  # one batch's rehearsals don't stand for the others
            return prediction, stacked._replace(rehearsals=None)
        return prediction, stacked._replace(rehearsals=partial(_in_whole, stacked.rehearsals, problem.measured))

    def _predict_part(self, problem: Problem, lines: Lines, wanted: np.ndarray, into: Prediction) -> Stacked:
        """Model these lines by themselves, and write the prediction where it is wanted."""
        stacked = stack_members(part_of(problem, lines), self.without)
        for matrix, part in zip(into, stacked.prediction, strict=True):
            matrix[wanted] = part[wanted[np.ix_(*lines)]]
        return stacked


def _with_censored_holes(prediction: Prediction, posterior: Posterior) -> Prediction:
    """The stack's own prediction stands wherever no draw was censored."""
    is_censored = posterior.ever_censored()
    pairs = zip(posterior.prediction(), prediction, strict=True)
    return Prediction(*(np.where(is_censored, drawn, stacked) for drawn, stacked in pairs))


def _in_whole(of_part: Callable[[], Iterator[Rehearsal]], lines: Lines) -> Iterator[Rehearsal]:
    """The rehearsals on these lines, at their places in the whole problem."""
    for rehearsal in of_part():
        if lines.rows.all() and lines.columns.all():
            yield rehearsal
            continue
        matrices = np.zeros((3, len(lines.rows), len(lines.columns)))
        for whole, part in zip(matrices, (rehearsal.estimate, rehearsal.lower, rehearsal.upper), strict=True):
            whole[np.ix_(*lines)] = part
        rows = np.flatnonzero(lines.rows)[rehearsal.rows]
        columns = np.flatnonzero(lines.columns)[rehearsal.columns]
        yield Rehearsal(rows, columns, rehearsal.groups, *matrices)


def _notes_on_related(problem: Problem, stacked: Stacked) -> tuple[str, ...]:
    unused = [name for name in related_in(problem) if name not in stacked.trusted]
    return tuple(
        f"{name} brought no clear gain on held-out entries, so it isn't used for measured genes" for name in unused
    )


def _members_table(stacked: Stacked) -> pd.DataFrame:
    """Each member's error on the fold that tuned it, and its weight in the blend, best first."""
    errors = list(stacked.errors.values())
    weights = stacked.stack.blend_weights[: len(errors)]
    table = pd.DataFrame({"held_out_rmse": errors, "share": weights}, pd.Index(list(stacked.errors), name="model"))
    return table.sort_values("held_out_rmse")


def _account_of(problem: Problem, members: pd.DataFrame, side: Side | None) -> dict[str, str]:
    """Which models were used, and why."""
    models = list(members.index)
    best = models[0] if models else "none"
    if problem.priors and not problem.blocks.within().all():
        models.append("prior_ridge")
    if side is not None:
        models.append("selection")
    return {"models": " + ".join(models), "why": f"they suit a matrix of this shape, and {best} did best alone"}
