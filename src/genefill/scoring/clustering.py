"""Whether filling a map makes its genes' profiles cluster into known complexes and functions."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from genefill import metrics
from genefill.data.fit import filled
from genefill.data.priors import Annotations
from genefill.scoring.base import Scores, Trial
from genefill.scoring.enrichment import ALPHA, enrichment
from genefill.support.options import Count

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Clustering:
    """Average linkage on 1 − Pearson between rows, with zeros in the holes (`before_`) and once filled.

    A solver that was given annotations as a prior is not scored on GO.

    Args:
        genes_per_cluster: The tree is cut into as many clusters as give this mean size.
    """

    genes_per_cluster: Count = 8

    needs = ("estimate", "interactions")
    reads = ("complexes", "go")

    def score(self, trial: Trial) -> Scores:
        problem, truths = trial.problem, trial.dataset.truths
        saw_annotations = any(isinstance(prior, Annotations) for prior in problem.priors.values())
        found, pictures, table = {}, {}, pd.DataFrame({"gene": problem.rows})
        for prefix, profiles in (("before_", np.nan_to_num(problem.values)), ("", filled(problem, trial.fit))):
            similarity = _correlations(profiles)
            tree = hierarchy.linkage(squareform(1 - similarity, checks=False), "average")
            count = max(len(profiles) // self.genes_per_cluster, 1)
            table[f"{prefix}cluster"] = clusters = hierarchy.fcluster(tree, count, "maxclust")
            pictures["before" if prefix else "after"] = profiles, hierarchy.leaves_list(tree)
            if "complexes" in truths:
                pairs, together = _pairs(truths["complexes"], problem.rows)
                found[f"{prefix}complex_aupr"] = metrics.aupr(together, similarity[pairs])
                found[f"{prefix}complex_auroc"] = metrics.auroc(together, similarity[pairs])
            if "go" in truths and not saw_annotations:
                terms = enrichment(np.unique(clusters)[:, None] == clusters, problem.rows, truths["go"])
                found[f"{prefix}enriched_clusters"] = terms.group[terms.corrected < ALPHA].nunique()
        return Scores(found, {"clusters": table}, {"heat_map": partial(_draw, pictures, problem.symmetric)})


def _correlations(profiles: np.ndarray) -> np.ndarray:
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
    return (unit @ unit.T).clip(-1, 1)


def _pairs(complexes: Annotations, labels: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of different genes that are each in some complex, and whether they share one."""
    members, genes = complexes.features(labels), complexes.matches(labels)
    known = members.sum(axis=1) > 0
    pairs = np.triu(known[:, None] & known & ((genes @ genes.T).toarray() == 0), 1)
    return pairs, (members @ members.T).toarray()[pairs] > 0


def _draw(pictures: dict[str, tuple[np.ndarray, np.ndarray]], symmetric: bool, figure: "Figure") -> None:
    figure.set_size_inches(11, 5.2)
    for axes, (title, (profiles, order)) in zip(figure.subplots(1, 2), pictures.items(), strict=True):
        shown = profiles[order][:, order if symmetric else slice(None)]
        limit = np.quantile(np.abs(pictures["after"][0]), 0.98) or 1
        image = axes.imshow(shown, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
        axes.set(title=f"{title} imputation", xticks=[], yticks=[], ylabel="genes, clustered")
    figure.colorbar(image, label="score")
