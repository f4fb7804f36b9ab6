"""Gene modules: their members, their factors and functions, and how well they find planted ones."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.fit import Fit, module_names
from genefill.data.priors import BINDING, Annotations
from genefill.numerics.scaling import Scaling
from genefill.scoring.base import Scores, Trial
from genefill.scoring.enrichment import enrichment
from genefill.scoring.figures.heat_maps import draw_module_weights
from genefill.support.randomness import generator

GO_P_VALUE = 1e-3
"""A GO term counts for a module below this uncorrected p-value, as in the NNSCB paper."""

FEWEST_TARGETS = 2
"""A transcription factor counts for a module if it binds this many members. One target alone shows nothing shared."""

STRONG_CORRELATION = 0.7
"""Two genes count as correlated from this |r| up, where each explains about half of the other's variance."""

MOST_CORRELATED_GENES = 2500
"""Correlated pairs are counted on a sample of this many genes, since the pairs grow with its square."""

TINY = 1e-300
"""Guards against division by zero."""


@dataclass(frozen=True)
class _Membership:
    """Which genes are in which modules.

    Attributes:
        weights: Modules × genes, with each module scaled to unit norm.
        is_member: Modules × genes, true where the absolute weight passes the threshold.
        is_modelled: Which genes have any weight. A solver may leave some genes out of all modules.
    """

    names: pd.Index
    genes: pd.Index
    weights: np.ndarray
    is_member: np.ndarray
    is_modelled: np.ndarray

    @classmethod
    def of(cls, fit: Fit, genes: pd.Index) -> Self:
        weights = np.asarray(fit.modules, float)
        weights = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), TINY)
        threshold = fit.module_threshold
        if threshold is None:
            threshold = len(genes) ** -0.5
        return cls(
            names=module_names(len(weights)),
            genes=genes,
            weights=weights,
            is_member=np.abs(weights) > threshold,
            is_modelled=weights.any(axis=0),
        )


class Modules:
    """Lists each module's members, and scores them against whichever of binding, GO and planted modules are known.

    With each module scaled to unit norm, a gene is a member if its weight passes the fit's `module_threshold`.
    That is 1/√genes if the solver gives none.
    """

    needs = ("modules",)
    reads = ("go", "planted")
    genes_in = "columns"

    def score(self, trial: Trial) -> Scores:
        modules = _Membership.of(trial.fit, trial.problem.columns)
        table = _member_table(modules)
        weights = pd.DataFrame(modules.weights, modules.names, modules.genes)
        genes_in_a_module = modules.is_member.any(axis=0).sum()
        scores = Scores(
            metrics={
                "module_size": modules.is_member.sum(axis=1).mean(),
                "modules_per_gene": modules.is_member.sum() / max(genes_in_a_module, 1),
                "correlated_pairs_within": _correlated_pairs_within(modules, trial.problem),
            },
            tables={"modules": table},
            figures={"modules": partial(draw_module_weights, weights, modules.is_member)},
            files={"modules.gmt": partial(_write_gmt, table)},
        )
        binding = trial.problem.priors.get(BINDING)
        if isinstance(binding, Annotations):
            scores |= _factor_scores(modules, binding)
        truths = trial.dataset.truths
        if "go" in truths:
            scores |= _go_scores(modules, truths["go"])
        if "planted" in truths:
            scores |= Scores(metrics={"module_recovery": _recovery(modules, truths["planted"])})
        return scores


def _member_table(modules: _Membership) -> pd.DataFrame:
    """A row for each member of each module, with a module's strongest members first."""
    module, gene = modules.is_member.nonzero()
    weights = modules.weights[module, gene]
    table = pd.DataFrame(
        {
            "module": modules.names[module],
            "gene": modules.genes[gene],
            "direction": np.where(weights > 0, "up", "down"),
            "weight": np.abs(weights),
        }
    )
    order = np.lexsort((-np.abs(weights), module))
    return table.iloc[order].reset_index(drop=True)


def _factor_scores(modules: _Membership, binding: Annotations) -> Scores:
    """Each module's transcription factors with their p-values, and the share of its members that one of them binds."""
    is_bound = binding.features(modules.genes).toarray() > 0  # genes × factors
    target_counts = modules.is_member.astype(np.float32) @ is_bound  # modules × factors
    is_module_factor = target_counts >= FEWEST_TARGETS
    bound_by_module_factor = is_module_factor.astype(np.float32) @ is_bound.T > 0  # modules × genes
    bound_members = (modules.is_member & bound_by_module_factor).sum(axis=1)
    module_sizes = modules.is_member.sum(axis=1)

    table = _enriched(modules, binding).rename(columns={"term": "factor", "genes": "targets"})
    return Scores(
        metrics={
            "factors_per_module": is_module_factor.sum(axis=1).mean(),
            "share_under_a_factor": np.mean(bound_members / np.maximum(module_sizes, 1)),
        },
        tables={"module_factors": table},
    )


def _go_scores(modules: _Membership, go: Annotations) -> Scores:
    """The GO terms that are enriched in each module."""
    terms = _enriched(modules, go)
    table = terms[terms.p < GO_P_VALUE].reset_index(drop=True)
    return Scores(metrics={"go_terms_per_module": len(table) / len(modules.names)}, tables={"module_terms": table})


def _enriched(modules: _Membership, annotations: Annotations) -> pd.DataFrame:
    """Each term that a module's members share, tested against the background of the modelled genes."""
    terms = enrichment(modules.is_member[:, modules.is_modelled], modules.genes[modules.is_modelled], annotations)
    return terms.assign(group=modules.names[terms.group]).rename(columns={"group": "module"})


def _recovery(modules: _Membership, planted: Annotations) -> float:
    """The mean Jaccard index of each planted module with the fitted one that it is matched to, one to one."""
    from scipy.optimize import linear_sum_assignment

    is_planted = planted.features(modules.genes).toarray().T  # planted modules × genes
    intersection = is_planted @ modules.is_member.T
    union = is_planted.sum(axis=1)[:, None] + modules.is_member.sum(axis=1) - intersection
    jaccard = intersection / np.maximum(union, 1)
    best_pairs = linear_sum_assignment(jaccard, maximize=True)
    return float(jaccard[best_pairs].sum() / len(is_planted))


def _correlated_pairs_within(modules: _Membership, problem: Problem) -> float:
    """The share of the strongly correlated pairs of genes that lie in one module, on a seeded sample of the genes."""
    shuffled_genes = generator(problem.seed, "genes").permutation(np.flatnonzero(modules.is_modelled))
    genes = shuffled_genes[:MOST_CORRELATED_GENES]
    profiles = problem.values[:, genes]
    z_scores = np.nan_to_num(Scaling.by_column(profiles).standardize(profiles)).astype(np.float32)
    # A sum of products of z-scores is r times the number of samples.
    is_correlated = np.triu(np.abs(z_scores.T @ z_scores) >= STRONG_CORRELATION * len(z_scores), 1)
    if not is_correlated.any():
        return np.nan
    is_member = modules.is_member[:, genes]
    share_a_module = is_member.T.astype(np.float32) @ is_member > 0
    return float(share_a_module[is_correlated].mean())


def _write_gmt(table: pd.DataFrame, path: Path) -> None:
    """A line for the up genes and one for the down genes of each module: a name, a description, and the genes."""
    lines = []
    for (module, direction), genes in table.groupby(["module", "direction"], sort=False).gene:
        # A tab or a line break within a label would break the format.
        labels = [" ".join(str(gene).split()) for gene in genes]
        lines.append("\t".join([f"{module}_{direction}", "genefill", *labels]) + "\n")
    path.write_text("".join(lines), encoding="utf-8")
