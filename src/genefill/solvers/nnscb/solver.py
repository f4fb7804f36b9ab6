"""NNSCB: overlapping gene modules, guided by which transcription factors bind which genes."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.priors import BINDING
from genefill.numerics.iteration import numerics
from genefill.solvers.nnscb.factorization import CoBinding, factorize
from genefill.support.errors import Refusal
from genefill.support.options import Count, NonNegative, Positive
from genefill.support.randomness import generator

RANKS, WEIGHTS = (2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 26, 32, 40, 50), (0.0, 0.03, 0.1, 0.25, 0.75)
LARGEST_RATIO, CANDIDATES = 1e9, 8


@dataclass(frozen=True)
class NNSCB:
    """Nonnegative sparse coding with background knowledge.

    Minimises ``½‖P(X − AS)‖² + ½·background_weight·tr(S(I − K)Sᵀ)`` over A ≥ 0 with unit columns and S ≥ 0.
    K links genes that a factor binds together. Without binding data this is the paper's modified NNSC, and
    with a weight of 0 it is NMF. Log ratios are first split into how far each gene is up and down.

    Args:
        rank, background_weight: The paper's n_c and λ. ``None`` chooses on held-out entries.
        restarts: Their modules are matched and averaged, and their agreement is each module's stability.
        bound_only: Learn the modules on bound genes alone, since the penalty favours those.
        shuffled: The paper's controls: shuffle each factor's targets, or each sample's values.
        tolerance: On the objective's relative fall over five updates.

    Example:
        >>> import genefill, numpy as np
        >>> blocks = np.kron([[1, 0], [0, 2], [3, 1]], np.ones(2))
        >>> fit = genefill.fit(blocks, solver="nnscb", rank=2, background_weight=0)
        >>> (fit.modules > 0.5).astype(int)
        array([[1, 1, 0, 0],
               [0, 0, 1, 1]])

    Reference: Badea and Tilivea, Pac Symp Biocomput 10, 2005. The formulas are reconstructed from its prose
    and update rules. Unlike the paper, it leaves missing values out of the loss, and each update is exact or
    majorised coordinate descent.
    """

    rank: Count | None = None
    background_weight: NonNegative | None = 0.1
    restarts: Count = 4
    bound_only: bool = True
    shuffled: Literal["binding", "data"] | None = None
    tolerance: Positive = 5e-4
    max_steps: Count = 400

    kinds = ("expression",)
    outputs = ("estimate", "modules")
    priors = (BINDING,)
    oriented = True
    tied_to_units = True

    def fit(self, problem: Problem) -> Fit:
        is_log = problem.log_base is not None or bool(np.nanmin(problem.values) < 0)
        base = (problem.log_base or 2.0) if is_log else None
        notes = ("there are negative values, so they were read as log2 ratios",) * (base != problem.log_base)
        with numerics():
            if self.rank is not None and self.background_weight is not None:
                fit = self._fit(problem, base, self.rank, self.background_weight)
            else:
                choice = self._tune(problem, base)
                chosen = {name: value for name, value in choice.settings.items() if getattr(self, name) is None}
                fit = self._fit(problem, base, *choice.settings.values())
                fit = replace(fit, chosen=chosen, tables={**fit.tables, "validation": choice.path})
        return replace(fit, notes=notes + fit.notes)

    def _tune(self, problem: Problem, base: float | None) -> validation.Choice:
        training, holdout = validation.hold_out(problem, whole_genes=False)
        ranks = [self.rank] if self.rank else [rank for rank in RANKS if rank <= min(problem.shape)] or [1]
        weights = WEIGHTS if self.background_weight is None else [self.background_weight]
        once = replace(self, restarts=1, tolerance=20 * self.tolerance)
        fits = (
            ({"rank": rank, "background_weight": weight}, once._fit(training, base, rank, weight, ranks[-1]).estimate)
            for rank, weight in product(ranks, weights)
        )
        return validation.choose(fits, holdout, patience=3 * len(weights))

    def _fit(self, problem: Problem, base: float | None, rank: int, weight: float, width: int = 0) -> Fit:
        """Empty modules pad the rank to `width`, so that several ranks share one compilation."""
        rng, rank = generator(problem.seed, "nnscb"), min(rank, *problem.shape)
        values = rng.permuted(problem.values, axis=1) if self.shuffled == "data" else problem.values
        parts, scale = _parts(values, base)
        learnt, links = self._guidance(problem)
        data, rest = (parts[:, :, genes].reshape(len(parts), -1) for genes in (learnt, ~learnt))
        starts = np.pad(_starts(data, self.restarts, rank, rng), ((0, 0), (0, max(width - rank, 0)), (0, 0)))
        limits: dict[str, Any] = {"tolerance": self.tolerance, "max_steps": self.max_steps}
        found = factorize(data, starts, links if weight else None, weight, **limits)
        loadings, modules, objectives = found.state

        fitted = np.empty_like(parts)
        fitted[:, :, learnt] = _mean_product(loadings, modules).reshape(*parts.shape[:2], -1)
        if rest.size:
            others = factorize(rest, loadings, None, weight, frozen=True, **limits).state[1]
            fitted[:, :, ~learnt] = _mean_product(loadings, others).reshape(*parts.shape[:2], -1)
        errors = [
            np.nansum((data - a.T @ s) ** 2) / (np.nansum(data**2) or 1) for a, s in zip(loadings, modules, strict=True)
        ]

        loadings, modules, stability = _consensus(loadings[:, :rank], modules[:, :rank], int(objectives.argmin()))
        halves, threshold = modules.reshape(rank, parts.shape[1], -1), data.shape[1] ** -0.5
        signed = np.zeros((rank, problem.shape[1]))
        signed[:, learnt] = halves[:, 0] - halves[:, 1:].sum(axis=1)
        names, left_out = [f"M{number + 1}" for number in range(rank)], int(np.sum(~learnt))
        return Fit(
            estimate=_joined(fitted.astype(np.float64) * scale, base),
            modules=signed,
            history=found.history * scale**2,
            converged=found.converged,
            tables={
                "loadings": pd.DataFrame(scale * loadings.T, problem.rows.rename("sample"), names),
                "stability": pd.DataFrame({"module": names, "stability": stability}),
            },
            diagnostics={
                "relative_error": float(np.mean(np.sqrt(errors))),
                "stability": float(stability.mean()),
                "module_threshold": threshold,
                "both_up_and_down": int(np.sum((halves > threshold).sum(axis=1) > 1)),
                "genes_left_out": left_out,
            },
            notes=(f"{left_out:,} genes that no factor binds were left out of the modules",) * bool(left_out),
        )

    def _guidance(self, problem: Problem) -> tuple[np.ndarray, CoBinding | None]:
        """The genes to learn on, and K among them."""
        if BINDING not in problem.priors:
            return np.ones(problem.shape[1], bool), None
        binding = problem.priors[BINDING].features(problem.columns)
        learnt = (binding.sum(axis=1) > 0) | (not self.bound_only)
        binding = binding[learnt]
        if self.shuffled == "binding":
            binding = sparse.csr_array(generator(problem.seed, "shuffle").permuted(binding.toarray(), axis=0))
        return learnt, CoBinding.of(binding)


def _parts(values: np.ndarray, base: float | None) -> tuple[np.ndarray, float]:
    """Samples × (up, down) × genes, or with one part if the data aren't log ratios; over their scale."""
    if base is None:
        parts = values[:, None]
    elif np.nanmax(np.abs(values)) * np.log(base) > np.log(LARGEST_RATIO):
        raise Refusal(
            f"values up to {np.nanmax(np.abs(values)):.3g} can't be log ratios; give those, or nonnegative data"
        )
    else:
        parts = np.expm1(np.log(base) * np.stack([values, -values], axis=1).clip(0))
    scale = float(np.sqrt(np.nanmean(parts**2))) or 1.0
    return (parts / scale).astype(np.float32), scale


def _joined(parts: np.ndarray, base: float | None) -> np.ndarray:
    if base is None:
        return parts[:, 0]
    net = parts[:, 0] - parts[:, 1]
    return np.sign(net) * np.log1p(np.abs(net)) / np.log(base)


def _starts(data: np.ndarray, restarts: int, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Genes' profiles. Of some that those before leave unexplained, each is the one that explains most of the rest."""
    profiles = np.nan_to_num(data.T) + np.float32(1e-6)
    starts, squares = np.empty((restarts, rank, len(data)), np.float32), np.sum(profiles**2, axis=1)
    scatter = profiles.T @ profiles
    for start in starts:
        left, span = squares.astype(float), np.zeros_like(start)
        for row, direction in zip(start, span, strict=True):
            genes = rng.choice(len(left), CANDIDATES, p=left**3 / np.sum(left**3))
            candidates = profiles[genes] / np.sqrt(squares[genes, None])
            new = candidates - candidates @ span.T @ span
            new /= np.maximum(np.linalg.norm(new, axis=1, keepdims=True), 1e-4)
            best = np.argmax(np.sum(new @ scatter * new, axis=1))
            row[:], direction[:] = candidates[best], new[best]
            left = np.maximum(left - (profiles @ direction) ** 2, 1e-12)
    return starts


def _mean_product(loadings: np.ndarray, modules: np.ndarray) -> np.ndarray:
    return np.concatenate(loadings).T @ np.concatenate(modules) / len(modules)


def _consensus(loadings: np.ndarray, modules: np.ndarray, best: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best restart's modules, strongest first, each averaged with its matches in the others.

    A match counts by the square of its cosine, and the mean of the cosines is the stability.
    """
    sizes = np.linalg.norm(modules, axis=2, keepdims=True)
    unit, order = modules / np.maximum(sizes, 1e-20), np.argsort(-sizes[best, :, 0], kind="stable")
    total, cosines = unit[best].copy(), []
    for other in np.delete(unit, best, axis=0):
        from scipy.optimize import linear_sum_assignment

        matched = other[linear_sum_assignment(unit[best] @ other.T, maximize=True)[1]]
        cosines.append(np.sum(unit[best] * matched, axis=1))
        total += cosines[-1][:, None] ** 2 * matched
    total /= np.maximum(np.linalg.norm(total, axis=1, keepdims=True), 1e-20)
    stability = np.mean(cosines, axis=0) if cosines else np.full(len(total), np.nan)
    return (loadings[best] * sizes[best])[order], total[order], stability[order]
