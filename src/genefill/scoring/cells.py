"""Whether cells of one type look alike after imputation."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from genefill.numerics.spectral import principal_components
from genefill.scoring.base import Scores, Trial
from genefill.scoring.cell_sample import CellSample
from genefill.scoring.figures.cells import CellMap, draw_cell_maps
from genefill.support.options import Count
from genefill.support.randomness import generator

K_MEANS_RUNS = 100
"""As in the McImpute paper, since one run of k-means depends on its random start."""

K_MEANS_COMPONENTS = 2
"""The principal components that k-means is given, as in the McImpute paper."""

TSNE_COMPONENTS = 50
"""The principal components that t-SNE is given. scikit-learn advises reducing dense data to about this many."""

TSNE_PERPLEXITY = 30
"""scikit-learn's default. A small sample gets less, since t-SNE needs three times as many neighbours."""

TSNE_STEPS = 500
"""Half of scikit-learn's default, to save time."""


@dataclass(frozen=True)
class CellTypes:
    """The mean adjusted Rand index of 100 runs of k-means on two principal components."""

    most_cells: Count = 3000

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        from sklearn.cluster import KMeans
        from sklearn.metrics import adjusted_rand_score
        from threadpoolctl import threadpool_limits

        sample = CellSample.of(trial, self.most_cells, filter_genes=True)
        points = _log_components(sample, sample.after, K_MEANS_COMPONENTS)
        types, type_names = pd.factorize(sample.labels)
        # k-means warns when cells coincide, which a solver's smoothing can make them do.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            clusterings = [KMeans(len(type_names), random_state=run).fit_predict(points) for run in range(K_MEANS_RUNS)]
        rand_indices = [adjusted_rand_score(types, clusters) for clusters in clusterings]
        return Scores(metrics={"ari": float(np.mean(rand_indices)), "ari_spread": float(np.std(rand_indices))})


def _log_components(sample: CellSample, counts: np.ndarray, components: int) -> np.ndarray:
    """Each cell's leading principal components of log-normalised counts."""
    return principal_components(sample.log_normalized(counts), components, generator(0, "components"))


@dataclass(frozen=True)
class Separability:
    """How much more alike cells are within their types than between them.

    For two types it is the mean of their median Spearman correlations within, less the median between them.
    The metric is the mean over all pairs of types.

    Args:
        most_cells: Of more cells than this, a seeded sample is scored.
    """

    most_cells: Count = 1500

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        sample = CellSample.of(trial, self.most_cells, filter_genes=True)
        correlations = _spearman_between_cells(sample.after)
        type_names, cell_counts = np.unique(sample.labels, return_counts=True)
        types = type_names[cell_counts > 1]

        def median_correlation(first: str, second: str) -> float:
            pairs = np.ix_(sample.labels == first, sample.labels == second)
            return float(np.nanmedian(correlations[pairs]))

        within = {name: median_correlation(name, name) for name in types}
        rows = []
        for first, second in combinations(types, 2):
            separability = (within[first] + within[second]) / 2 - median_correlation(first, second)
            rows.append((first, second, separability))
        table = pd.DataFrame(rows, columns=["type", "other", "separability"])
        return Scores(metrics={"separability": table.separability.mean()}, tables={"separability": table})


def _spearman_between_cells(counts: np.ndarray) -> np.ndarray:
    """Cells × cells, with NaN on the diagonal. A constant cell has a correlation of 0 with every other."""
    from scipy.stats import rankdata

    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.corrcoef(rankdata(counts, axis=1), dtype=np.float32)
    correlations = np.nan_to_num(correlations)
    np.fill_diagonal(correlations, np.nan)
    return correlations


@dataclass(frozen=True)
class Embedding:
    """The silhouette of the known types in a t-SNE of 50 principal components, before and after imputation.

    Args:
        most_cells: Of more cells than this, a seeded sample is scored.
    """

    most_cells: Count = 1500

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        sample = CellSample.of(trial, self.most_cells, filter_genes=True)
        before = _embed(sample, sample.before)
        after = _embed(sample, sample.after)
        return Scores(
            metrics={"before_silhouette": before.silhouette, "silhouette": after.silhouette},
            figures={"tsne": partial(draw_cell_maps, {"Before": before, "After": after}, sample.labels)},
        )


def _embed(sample: CellSample, counts: np.ndarray) -> CellMap:
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score

    components = _log_components(sample, counts, TSNE_COMPONENTS)
    perplexity = min(TSNE_PERPLEXITY, (len(components) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=TSNE_STEPS, random_state=0).fit_transform(components)
    # A silhouette needs at least two types, and a type with more than one cell.
    if 1 < len(set(sample.labels)) < len(sample.labels):
        return CellMap(points, silhouette_score(points, sample.labels))
    return CellMap(points, np.nan)
