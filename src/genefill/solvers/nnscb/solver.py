"""NNSCB: overlapping gene modules, guided by which transcription factors bind which genes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit, module_names
from genefill.data.priors import BINDING
from genefill.numerics.iteration import numerics
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.nnscb.co_binding import CoBinding
from genefill.solvers.nnscb.factorization import Factorization, factorize
from genefill.solvers.nnscb.parts import Parts, up_less_down
from genefill.solvers.nnscb.restarts import consensus, starting_loadings, strong_columns
from genefill.solvers.wrappers.profiles import fit_as_profiles
from genefill.support.options import Count, NonNegative, Positive
from genefill.support.randomness import generator

RANKS = (2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 40, 50)
"""The ranks that are tried, each about a quarter above the last, up to the paper's 50."""
BACKGROUND_WEIGHTS = (0.0, 0.03, 0.1, 0.25, 0.75)
"""The weights that are tried. They span the paper's, from 0 to 0.75."""
PATIENCE = 3
"""Tuning stops after this many ranks in a row that are no better. The error from a single restart is noisy."""
TUNING_LOOSENESS = 20
"""Tuning's tolerance over the final fit's, since its fits have only to be compared with each other."""
ASSUMED_LOG_BASE = 2.0
"""The base of data that have negative values and state none. It is the usual one for expression ratios."""
NOTE_ON_RATIOS = "the values that nnscb is given include negative ones, so it reads them as log2 ratios"
"""With a working scale it is given what the levels leave, so the user's own values may all be positive."""


class _Learnt(NamedTuple):
    """The restarts, and what they were fitted to.

    Attributes:
        genes: Which genes the modules were learnt on.
        data: The paper's X for those genes.
    """

    parts: Parts
    genes: np.ndarray
    data: np.ndarray
    restarts: Factorization


@dataclass(frozen=True)
class NNSCB:
    """Nonnegative sparse coding with background knowledge.

    With X the samples × genes data and Ω keeping the observed entries, it minimises::

        ½‖Ω(X − AS)‖² + ½·background_weight·tr(S(I − K)Sᵀ)

    over A ≥ 0, which has `rank` columns of unit norm, and S ≥ 0, whose rows are the modules. K links the genes that
    a factor binds together. Without binding data K = 0, which is the paper's modified NNSC, and with a weight of 0
    this is NMF. Log ratios are first split into how far each gene is up and how far it is down. On
    interactions the rows are the samples, and signed scores are split into their positive and negative parts.

    Args:
        rank: The paper's n_c, the number of modules. ``None`` chooses it on held-out entries.
        background_weight: The weight of the binding term, the paper's λ. ``None`` chooses it on held-out entries.
        restarts: The number of random starts. Their modules are matched and averaged, and their agreement is each
            module's stability.
        bound_only: Learn the modules on bound genes alone, since the penalty favours those. The other genes are
            still filled, but are in no module.
        shuffled: The paper's controls. "binding" shuffles each factor's targets, and "data" each sample's values.
        tolerance: Stop once the objective's relative fall over a step, of five updates, is within this.
        max_steps: The most steps in a fit.

    Example:
        >>> import genefill, numpy as np
        >>> blocks = np.kron([[1, 0], [0, 2], [3, 1]], np.ones(2))
        >>> fit = genefill.fit(blocks, solver="nnscb", rank=2, background_weight=0)
        >>> (fit.modules > 0.5).astype(int)
        array([[1, 1, 0, 0],
               [0, 0, 1, 1]])

    Reference: Badea and Tilivea, Pac Symp Biocomput 10, 2005. The formulas are reconstructed from its prose
    and update rules.

    Unlike the paper, it leaves missing values out of the loss, and each update is exact or majorised coordinate
    descent.
    """

    rank: Count | None = None
    background_weight: NonNegative | None = 0.1
    restarts: Count = 4
    bound_only: bool = True
    shuffled: Literal["binding", "data"] | None = None
    tolerance: Positive = 5e-4
    max_steps: Count = 400

    kinds = REAL_VALUED
    outputs = ("estimate", "modules")
    priors = (BINDING,)
    oriented = True
    tied_to_units = True

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "interactions":
            return fit_as_profiles(self._fit_profiles, replace(problem, log_base=None))
        if problem.log_base is None and np.nanmin(problem.values) < 0:
            fit = self._fit_profiles(replace(problem, log_base=ASSUMED_LOG_BASE))
            return replace(fit, notes=(NOTE_ON_RATIOS, *fit.notes))
        return self._fit_profiles(problem)

    def _fit_profiles(self, problem: Problem) -> Fit:
        with numerics():
            if self.rank is None or self.background_weight is None:
                return self._tune_and_fit(problem)
            return self._fit(problem, self.rank, self.background_weight)

    def _tune_and_fit(self, problem: Problem) -> Fit:
        training, holdout = validation.hold_out(problem, whole_genes=False)
        ranks = _ranks_to_try(problem) if self.rank is None else [self.rank]
        weights = BACKGROUND_WEIGHTS if self.background_weight is None else [self.background_weight]
        quick = replace(self, restarts=1, tolerance=TUNING_LOOSENESS * self.tolerance)

        def candidates() -> Iterator[tuple[dict[str, float], np.ndarray]]:
            for rank, weight in product(ranks, weights):
                learnt = quick._learn(training, rank, weight, padded_rank=max(ranks))
                yield {"rank": rank, "background_weight": weight}, quick._estimate(learnt, weight)

        choice = validation.choose(candidates(), holdout, patience=PATIENCE * len(weights))
        fit = self._fit(problem, choice.settings["rank"], choice.settings["background_weight"])
        chosen = {name: value for name, value in choice.settings.items() if getattr(self, name) is None}
        return replace(fit, chosen=chosen, tuning=choice.path)

    def _fit(self, problem: Problem, rank: int, weight: float) -> Fit:
        learnt = self._learn(problem, rank, weight)
        return _described(problem, learnt, self._estimate(learnt, weight))

    def _learn(self, problem: Problem, rank: int, weight: float, padded_rank: int = 0) -> _Learnt:
        """Fit the restarts. Empty modules pad the rank to `padded_rank`, so that many ranks share one compilation."""
        rng = generator(problem.seed, "nnscb")
        values = problem.values
        if self.shuffled == "data":
            values = rng.permuted(values, axis=1)
        parts = Parts.of(values, problem.log_base)
        genes, co_binding = self._background(problem)
        if weight == 0:
            co_binding = None
        data = parts.matrix(genes)

        rank = min(rank, *problem.shape)
        # K links strong columns to weak ones, so with binding data a first fit to the strong ones saves no steps.
        strong = strong_columns(data) if co_binding is None else np.ones(data.shape[1], bool)
        starts = starting_loadings(data[:, strong], self.restarts, rank, rng)
        if padded_rank > rank:
            starts = np.pad(starts, ((0, 0), (0, padded_rank - rank), (0, 0)))
        fit = partial(factorize, tolerance=self.tolerance, max_steps=self.max_steps)
        if strong.all():
            return _Learnt(parts, genes, data, fit(data, starts, co_binding, weight))

        # Most steps go to finding the loadings, and the strong columns nearly settle those at a fraction of the cost.
        rough = fit(data[:, strong], starts, None, 0)
        modules = np.zeros((*starts.shape[:2], data.shape[1]), np.float32)
        modules[:, :, strong] = rough.modules
        return _Learnt(parts, genes, data, fit(data, rough.loadings, None, weight, modules=modules))

    def _background(self, problem: Problem) -> tuple[np.ndarray, CoBinding | None]:
        """Which genes to learn the modules on, and K among them."""
        genes = np.ones(problem.shape[1], bool)
        if BINDING not in problem.priors:
            return genes, None
        binding = problem.priors[BINDING].features(problem.columns)
        if self.bound_only:
            genes = binding.sum(axis=1) > 0
            binding = binding[genes]
        if self.shuffled == "binding":
            binding = sparse.csr_array(generator(problem.seed, "shuffle").permuted(binding.toarray(), axis=0))
        return genes, CoBinding.of(binding)

    def _estimate(self, learnt: _Learnt, weight: float) -> np.ndarray:
        """The restarts' mean fit, in the data's units. Genes that were left out are fitted to the same loadings."""
        parts = learnt.parts
        fitted = np.empty_like(parts.values)
        fitted[:, :, learnt.genes] = parts.by_part(learnt.restarts.mean_product())
        left_out = ~learnt.genes
        if left_out.any():
            others = factorize(
                parts.matrix(left_out),
                starts=learnt.restarts.loadings,
                co_binding=None,
                weight=weight,
                tolerance=self.tolerance,
                max_steps=self.max_steps,
                fixed_loadings=True,
            )
            fitted[:, :, left_out] = parts.by_part(others.mean_product())
        return parts.restore(fitted)


def _ranks_to_try(problem: Problem) -> list[int]:
    return [rank for rank in RANKS if rank <= min(problem.shape)] or [1]


def _described(problem: Problem, learnt: _Learnt, estimate: np.ndarray) -> Fit:
    """The estimate, with the restarts' consensus modules and what is recorded of them."""
    restarts = learnt.restarts
    merged = consensus(restarts.loadings, restarts.modules, best=int(restarts.objectives.argmin()))
    module_parts = learnt.parts.by_part(merged.modules)
    modules = np.zeros((len(module_parts), problem.shape[1]))
    modules[:, learnt.genes] = up_less_down(module_parts)
    # A member has more than the weight that each of X's columns would have in a flat module.
    threshold = learnt.data.shape[1] ** -0.5

    notes = []
    genes_left_out = int(np.sum(~learnt.genes))
    if genes_left_out:
        notes.append(f"{genes_left_out:,} genes that no factor binds were left out of the modules")
    names = module_names(len(modules))
    return Fit(
        estimate=estimate,
        modules=modules,
        module_threshold=threshold,
        history=restarts.history * learnt.parts.scale**2,
        converged=restarts.converged,
        tables={
            "loadings": pd.DataFrame(learnt.parts.scale * merged.loadings.T, problem.rows.rename("sample"), names),
            "stability": pd.DataFrame({"module": names, "stability": merged.stability}),
        },
        diagnostics={
            "relative_error": _relative_error(learnt.data, restarts),
            "stability": float(merged.stability.mean()),
            "module_threshold": threshold,
            "both_up_and_down": int(np.sum((module_parts > threshold).sum(axis=1) > 1)),
            "genes_left_out": genes_left_out,
        },
        notes=tuple(notes),
    )


def _relative_error(data: np.ndarray, restarts: Factorization) -> float:
    """‖X − AS‖ / ‖X‖ on the observed entries, averaged over the restarts."""
    total = np.nansum(data**2) or 1
    squared_errors = [
        np.nansum((data - loadings.T @ modules) ** 2) / total
        for loadings, modules in zip(restarts.loadings, restarts.modules, strict=True)
    ]
    return float(np.mean(np.sqrt(squared_errors)))
