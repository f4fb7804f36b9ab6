"""Whether filling a map makes its genes' profiles cluster into known complexes and functions."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from genefill.data.fit import filled
from genefill.data.priors import Annotations
from genefill.metrics import aupr, auroc
from genefill.scoring.base import Scores, Trial
from genefill.scoring.enrichment import enrichment
from genefill.scoring.figures.heat_maps import ClusteredMap, draw_clustered_maps
from genefill.support.options import Count

SIGNIFICANCE_LEVEL = 0.05
"""The conventional level. A cluster is enriched if a GO term's Bonferroni-corrected p-value is below it."""

TINY = 1e-300
"""Guards against division by zero."""


class _Clustered(NamedTuple):
    """A hierarchical clustering of genes by their profiles.

    Attributes:
        correlations: Pearson's r between each two rows.
        clusters: The number of each row's cluster.
        tree: As SciPy's `linkage` gives it.
    """

    correlations: np.ndarray
    clusters: np.ndarray
    tree: np.ndarray


@dataclass(frozen=True)
class Clustering:
    """Clusters the rows by average linkage on 1 − Pearson's r, and scores the clusters against complexes and GO.

    This is done with zeros in the holes, for the metrics named `before_…`, and again with the holes filled.
    A solver that was given annotations as a prior is not scored on GO.

    Args:
        genes_per_cluster: The tree is cut into as many clusters as give this mean size.
    """

    genes_per_cluster: Count = 8

    needs = ("estimate", "interactions")
    reads = ("complexes", "go")
    genes_in = "rows"

    def score(self, trial: Trial) -> Scores:
        problem = trial.problem
        before = self._cluster(np.nan_to_num(problem.values))
        completed = filled(problem, trial.fit)
        after = self._cluster(completed)
        metrics = {f"before_{name}": value for name, value in _against_truths(before, trial).items()}
        metrics |= _against_truths(after, trial)
        table = pd.DataFrame({"gene": problem.rows, "before_cluster": before.clusters, "cluster": after.clusters})
        table["row_in_heat_map"] = 1 + np.argsort(hierarchy.leaves_list(after.tree))
        labelled = partial(pd.DataFrame, index=problem.rows, columns=problem.columns)
        maps = {
            "Before imputation (clustered with holes taken as 0)": ClusteredMap(labelled(problem.values), before.tree),
            "After imputation": ClusteredMap(labelled(completed), after.tree),
        }
        return Scores(
            metrics=metrics,
            tables={"clusters": table},
            figures={"heat_map": partial(draw_clustered_maps, maps, problem.symmetric)},
        )

    def _cluster(self, profiles: np.ndarray) -> _Clustered:
        correlations = _row_correlations(profiles)
        tree = hierarchy.linkage(squareform(1 - correlations, checks=False), "average")
        cluster_count = max(len(profiles) // self.genes_per_cluster, 1)
        clusters = hierarchy.fcluster(tree, cluster_count, "maxclust")
        return _Clustered(correlations, clusters, tree)


def _row_correlations(profiles: np.ndarray) -> np.ndarray:
    """Pearson's r between each two rows. It is 0 for a row of zeros, where `numpy.corrcoef` gives NaN."""
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    unit_rows = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), TINY)
    return (unit_rows @ unit_rows.T).clip(-1, 1)


def _against_truths(clustered: _Clustered, trial: Trial) -> dict[str, float]:
    genes = trial.problem.rows
    truths = trial.dataset.truths
    metrics: dict[str, float] = {}
    if "complexes" in truths:
        metrics |= _complex_recovery(clustered.correlations, genes, truths["complexes"])
    saw_annotations = any(isinstance(prior, Annotations) for prior in trial.problem.priors.values())
    if "go" in truths and not saw_annotations:
        metrics["enriched_clusters"] = _count_enriched(clustered.clusters, genes, truths["go"])
    return metrics


def _complex_recovery(correlations: np.ndarray, genes: pd.Index, complexes: Annotations) -> dict[str, float]:
    """How well correlation picks out the pairs that share a complex, among genes that are each in some complex."""
    membership = complexes.features(genes)
    in_a_complex = membership.sum(axis=1) > 0
    # Two alleles of one gene share its complexes trivially, so they don't count as a pair.
    matched_genes = complexes.matches(genes)
    same_gene = (matched_genes @ matched_genes.T).toarray() > 0
    pairs = np.triu(in_a_complex[:, None] & in_a_complex & ~same_gene, 1)
    share_a_complex = (membership @ membership.T).toarray()[pairs] > 0
    if share_a_complex.all():  # With no other pair to rank below them, any order would score 1.
        return {"complex_aupr": np.nan, "complex_auroc": np.nan}
    return {
        "complex_aupr": aupr(share_a_complex, correlations[pairs]),
        "complex_auroc": auroc(share_a_complex, correlations[pairs]),
    }


def _count_enriched(clusters: np.ndarray, genes: pd.Index, go: Annotations) -> int:
    membership = np.unique(clusters)[:, None] == clusters
    terms = enrichment(membership, genes, go)
    return terms.group[terms.corrected < SIGNIFICANCE_LEVEL].nunique()
