"""Whether cells of one type look alike after imputation."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genefill.data.counts import expressed, size_factors
from genefill.numerics.spectral import principal_components
from genefill.scoring.base import Scores, Trial
from genefill.support.options import Count
from genefill.support.randomness import generator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

K_MEANS_RUNS = 100


@dataclass(frozen=True)
class Sample:
    """A seeded subsample of the cells, as counts before and after imputation, with their size factors."""

    before: np.ndarray
    after: np.ndarray
    factors: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, trial: Trial, most: int, filtered: bool = False) -> "Sample":
        """Cells with no label are left out. `filtered` keeps the genes that pass McImpute's filter."""
        counts = trial.problem.values
        labels = np.asarray(trial.dataset.truths.get("labels", np.zeros(counts.shape[0])), object)
        cells = np.sort(generator(trial.problem.seed, "cells").permutation(np.flatnonzero(pd.notna(labels)))[:most])
        kept = expressed(counts)
        genes = np.flatnonzero(kept) if filtered and kept.sum() > 2 else slice(None)
        after = np.concatenate([trial.fit.estimate[part][:, genes] for part in np.array_split(cells, 8) if len(part)])
        return cls(counts[cells][:, genes].toarray(), after, size_factors(counts)[cells], labels[cells].astype(str))

    def logged(self, counts: np.ndarray) -> np.ndarray:
        return np.log2(1 + counts / self.factors, dtype=np.float32)


@dataclass(frozen=True)
class CellTypes:
    """The mean adjusted Rand index of 100 runs of k-means on two principal components."""

    most_cells: Count = 3000

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        from sklearn.cluster import KMeans
        from sklearn.metrics import adjusted_rand_score
        from threadpoolctl import threadpool_limits

        sample = Sample.of(trial, self.most_cells, filtered=True)
        points = principal_components(sample.logged(sample.after), 2, generator(0, "components"))
        types, names = pd.factorize(sample.labels)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):  # of cells that coincide
            runs = [KMeans(len(names), random_state=run).fit_predict(points) for run in range(K_MEANS_RUNS)]
        indices = [adjusted_rand_score(types, clusters) for clusters in runs]
        return Scores({"ari": float(np.mean(indices)), "ari_spread": float(np.std(indices))})


@dataclass(frozen=True)
class Separability:
    """For two types, the median Spearman correlation within each, averaged, less the median between them."""

    most_cells: Count = 1500

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        from scipy.stats import rankdata

        sample = Sample.of(trial, self.most_cells, filtered=True)
        with np.errstate(invalid="ignore", divide="ignore"):
            similarity = np.nan_to_num(np.corrcoef(rankdata(sample.after, axis=1), dtype=np.float32))
        np.fill_diagonal(similarity, np.nan)
        types = [name for name, count in zip(*np.unique(sample.labels, return_counts=True), strict=True) if count > 1]

        def median(first: str, second: str) -> float:
            return float(np.nanmedian(similarity[np.ix_(sample.labels == first, sample.labels == second)]))

        within = {name: median(name, name) for name in types}
        rows = [(a, b, (within[a] + within[b]) / 2 - median(a, b)) for a, b in combinations(types, 2)]
        table = pd.DataFrame(rows, columns=["type", "other", "separability"])
        return Scores({"separability": table.separability.mean()}, {"separability": table})


@dataclass(frozen=True)
class Embedding:
    """The silhouette of the known types in a t-SNE of 50 principal components, before and after."""

    most_cells: Count = 1500

    needs = ("estimate", "counts", "labels")

    def score(self, trial: Trial) -> Scores:
        from sklearn.manifold import TSNE
        from sklearn.metrics import silhouette_score

        sample = Sample.of(trial, self.most_cells, filtered=True)
        defined = 1 < len(set(sample.labels)) < len(sample.labels)
        found, maps = {}, {}
        for title, counts in (("before", sample.before), ("after", sample.after)):
            points = principal_components(sample.logged(counts), 50, generator(0, "components"))
            tsne = TSNE(perplexity=min(30, (len(points) - 1) / 3), max_iter=500, random_state=0)
            maps[title] = tsne.fit_transform(points)
            found[title] = silhouette_score(maps[title], sample.labels) if defined else np.nan
        metrics = {"before_silhouette": found["before"], "silhouette": found["after"]}
        return Scores(metrics, figures={"tsne": partial(_draw_maps, maps, found, sample.labels)})


def _draw_maps(maps: dict[str, np.ndarray], scores: dict[str, float], labels: np.ndarray, figure: "Figure") -> None:
    from matplotlib import colormaps

    figure.set_size_inches(11, 4.5)
    names = np.unique(labels)
    for axes, (title, points) in zip(figure.subplots(1, 2), maps.items(), strict=True):
        colors = colormaps["tab20"](np.arange(len(names)) * 2 % 20 + np.arange(len(names)) // 10 % 2)
        dots = [axes.scatter(*points[labels == n].T, 8, color=c) for n, c in zip(names, colors, strict=True)]
        axes.set(title=f"{title} imputation: silhouette {scores[title]:.2f}", xticks=[], yticks=[])
    figure.legend(dots, list(names), loc="outside right upper", frameon=False)
