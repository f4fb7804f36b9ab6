"""The default for filling a matrix: several strong models, combined as held-out entries show best."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout
from genefill.numerics.iteration import numerics
from genefill.solvers.auto.features import Evidence, from_priors, links_of
from genefill.solvers.auto.members import LONGEST_KERNEL, Members, Part
from genefill.solvers.auto.stack import Stack
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.count_model import CountModel
from genefill.solvers.prior_kernels import prior_kernels
from genefill.support.errors import Refusal
from genefill.support.progress import progress
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

FOLDS, ENOUGH_ENTRIES, CALIBRATION_SHARE = 10, 150_000, 0.15
FEWEST_VALUES = 4
BYTES_PER_ENTRY = 300


@dataclass(frozen=True)
class Auto:
    """Chooses its models by the problem, and has nothing to tune. Counts go to `CountModel`.

    Otherwise Soft-Impute, `GaussianEM` and `PairGP` are fitted, as the matrix's shape allows, to up to ten folds.
    On the entries that each fold leaves out, a small network learns to correct their blend from each of them
    and from neighbours' averages, and to say how far off it may be. Genes with no measurement get a second
    network, which learns on measured genes that `PriorRidge` predicts without seeing them.

    Args:
        networks: The names of the priors to use. ``None`` is all of them.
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

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate", "lower", "upper")
    priors = ("networks",)

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return replace(CountModel().fit(problem), chosen={"models": "count_model", "why": "the data are counts"})
        seen = problem.values[problem.observed]
        if len(seen) < FEWEST_VALUES:
            raise Refusal("too few values are observed to hold any out; use the solver mean")
        require_memory(
            BYTES_PER_ENTRY * problem.values.size, "auto", "use the solver soft_impute, which needs a quarter"
        )
        mean, scale = seen.mean(), seen.std() or 1.0
        # Rounded, so that data in other units give the very same numbers to learn from.
        standard = replace(problem, values=np.round((problem.values - mean) / scale * 2**14) / 2**14)
        rows, columns = problem.measured
        core = np.ix_(rows, columns)
        measured = replace(
            standard, values=standard.values[core], rows=problem.rows[rows], columns=problem.columns[columns]
        )

        found = np.zeros((3, *problem.shape), np.float32)
        with numerics():
            members = Members(measured, self.without)
            found[:, core[0], core[1]], stack = _scattered(measured, members)
            if not (rows.all() and columns.all()):
                _unmeasured(replace(standard, priors=members.problem.priors), found)
        floor = 0 if seen.min() >= 0 else -np.inf  # intensities and fitnesses
        estimate, lower, upper = (np.maximum(mean + scale * symmetrized(problem, part), floor) for part in found)
        errors = pd.Series(members.errors, dtype=float).sort_values() * scale
        models = [*errors.index, *["prior_ridge"] * bool(members.problem.priors and not (rows.all() and columns.all()))]
        ignored = bool(problem.priors) and max(measured.shape) > LONGEST_KERNEL
        return Fit(
            estimate=estimate,
            lower=lower,
            upper=upper,
            chosen={"models": " + ".join(models), "why": _why(measured, members)},
            tables={
                "members": pd.DataFrame(
                    {"held_out_rmse": errors, "share": dict(zip(members.errors, stack.shares, strict=False))}
                ).rename_axis("model")
            },
            diagnostics={"trust_in_stack": stack.trust},
            notes=(f"auto uses no network past {LONGEST_KERNEL:,} genes; ngmc does",) * ignored,
        )


def _why(problem: Problem, members: Members) -> str:
    shape = "a symmetric map" if problem.symmetric else "a {:,} × {:,} matrix".format(*problem.shape)
    best = min(members.errors, key=members.errors.__getitem__, default="none")
    return f"they suit {shape}, and {best} did best alone"


def _scattered(problem: Problem, members: Members) -> tuple[np.ndarray, Stack]:
    folds = validation.folds(problem, FOLDS, ENOUGH_ENTRIES)
    members.tune(*folds[0]())

    def examples(fold: Callable[[], tuple[Problem, Holdout]]) -> tuple[np.ndarray, ...]:
        with numerics():
            training, holdout = fold()
            features = members.evidence(training).at(holdout.rows, holdout.columns)
        return features, holdout.truth, holdout.rows * problem.shape[1] + holdout.columns

    with ThreadPoolExecutor(2 if problem.values.size < 4e6 else 1) as pool:
        parts = list(progress(pool.map(examples, folds), "folds", len(folds)))
    features, truth, entries = map(np.concatenate, zip(*parts, strict=True))
    evidence = members.evidence(problem)
    stack = _stacked(problem, evidence, features, truth, entries)
    return _predicted(problem.shape, evidence, stack, np.arange(problem.shape[0]), problem.symmetric), stack


def _stacked(
    problem: Problem, evidence: Evidence, features: np.ndarray, truth: np.ndarray, groups: np.ndarray
) -> Stack:
    """Examples of one group, be it an entry or a gene, are all trained on or all calibrated on."""
    rng = generator(problem.seed, "stacking")
    names, group = np.unique(groups, return_inverse=True)
    share = max(CALIBRATION_SHARE, min(0.4, 100 / len(names)))
    unseen = (rng.permutation(len(names)) < share * len(names))[group]
    training = unseen if unseen.all() else ~unseen
    return Stack.learnt(features[training], truth[training], evidence.estimates, evidence.mirror, rng).calibrated(
        features[unseen], truth[unseen]
    )


def _predicted(
    shape: tuple[int, ...], evidence: Evidence, stack: Stack, lines: np.ndarray, symmetric: bool
) -> np.ndarray:
    """The estimate and both ends for these rows. Of a symmetric map, one triangle is computed."""
    found = np.zeros((3, len(lines), shape[1]), np.float32)
    for block in row_blocks((len(lines), shape[1]), 1 << 13):
        wanted = np.arange(shape[1]) >= lines[block, None] * symmetric
        rows, columns = wanted.nonzero()
        found[:, block][:, wanted] = stack.predict(evidence.at(lines[block][rows], columns))
    return found + np.triu(found, 1).swapaxes(1, 2) if symmetric else found


def _unmeasured(problem: Problem, found: np.ndarray) -> None:
    """Fill in the empty rows of `found` and then its empty columns, where the former count as measured."""
    whole, seen = np.where(problem.observed, problem.values, found[0]).astype(np.float32), problem.observed
    for axis, labels in enumerate((problem.rows, problem.columns)):
        measured, others = problem.measured[axis], problem.measured[1 - axis] | bool(axis)
        if measured.all():
            continue
        lines, target = np.moveaxis(whole, axis, 0), np.moveaxis(found, axis + 1, 1)
        priors = problem.priors if axis or problem.kind == "interactions" else {}
        kernels = prior_kernels(priors, labels)
        direct, rng = ([prior.among(labels) for prior in priors.values()], generator(problem.seed, "unmeasured"))
        evidence = from_priors(lines[:, others], measured, kernels, direct)
        if problem.symmetric:
            evidence.shared.extend(links[:, others] for links in links_of(kernels, direct))
        if not (axis and problem.symmetric):
            examples = np.argwhere(np.moveaxis(seen, axis, 0)[:, others])
            rows, columns = examples[rng.permutation(len(examples))[: 2 * ENOUGH_ENTRIES]].T
            stack = _stacked(problem, evidence, evidence.at(rows, columns), lines[:, others][rows, columns], rows)
        block = np.ix_(~measured, others)
        target[:, block[0], block[1]] = _predicted((0, others.sum()), evidence, stack, np.flatnonzero(~measured), False)
        lines[block] = target[0][block]
