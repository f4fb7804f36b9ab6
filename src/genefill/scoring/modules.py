"""Gene modules: their members, their factors and functions, and how well they find planted ones."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genefill.data.priors import BINDING, Annotations
from genefill.scoring.base import Scores, Trial
from genefill.scoring.enrichment import enrichment
from genefill.support.randomness import generator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNIFICANT = 1e-3
"""Uncorrected, as the NNSCB paper counts GO terms."""
CORRELATED, MOST_GENES = 0.7, 2500


class Modules:
    """A gene is in a module, scaled to unit norm, if its weight passes the solver's `module_threshold`.

    That is 1/√genes if the solver gives none.
    """

    needs = ("modules",)
    reads = ("go", "planted")

    def score(self, trial: Trial) -> Scores:
        genes, truths = trial.problem.columns, trial.dataset.truths
        weights = np.asarray(trial.fit.modules, float)
        weights = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
        members = np.abs(weights) > trial.fit.diagnostics.get("module_threshold", len(genes) ** -0.5)
        names = pd.Index([f"M{number + 1}" for number in range(len(weights))])
        module, gene = members.nonzero()
        direction = np.where(weights[members] > 0, "up", "down")
        table = pd.DataFrame({"module": names[module], "gene": genes[gene], "direction": direction})
        table = table.assign(weight=np.abs(weights[members])).iloc[np.lexsort((-np.abs(weights[members]), module))]
        in_play = weights.any(axis=0)
        scores = Scores(
            {
                "module_size": members.sum(axis=1).mean(),
                "modules_per_gene": members.sum() / max(members.any(axis=0).sum(), 1),
                "correlated_pairs_within": _correlated_within(trial, members, in_play),
            },
            {"modules": table.reset_index(drop=True)},
            {"modules": partial(_draw, weights, members)},
            {"modules.gmt": partial(_write_gmt, table)},
        )
        if isinstance(binding := trial.problem.priors.get(BINDING), Annotations):
            scores |= _factors(members, names, binding.features(genes).toarray() > 0, binding.terms)
        if "go" in truths:
            terms = enrichment(members[:, in_play], genes[in_play], truths["go"]).query(f"p < {SIGNIFICANT}")
            listed = terms.assign(group=names[terms.group]).rename(columns={"group": "module"})
            scores |= Scores({"go_terms_per_module": len(terms) / len(names)}, {"module_terms": listed})
        if "planted" in truths:
            scores |= Scores({"module_recovery": _recovery(members, truths["planted"].features(genes).toarray().T)})
        return scores


def _factors(members: np.ndarray, names: pd.Index, binding: np.ndarray, factors: pd.Index) -> Scores:
    """A module's factors are those with two or more targets in it."""
    targets = members.astype(np.float32) @ binding
    shared = targets >= 2
    under = members & (shared.astype(np.float32) @ binding.T > 0)
    module, factor = shared.nonzero()
    table = pd.DataFrame({"module": names[module], "factor": factors[factor], "targets": targets[shared].astype(int)})
    share = np.mean(under.sum(axis=1) / np.maximum(members.sum(axis=1), 1))
    return Scores(
        {"factors_per_module": shared.sum(axis=1).mean(), "share_under_a_factor": share}, {"module_factors": table}
    )


def _recovery(members: np.ndarray, planted: np.ndarray) -> float:
    """The mean Jaccard index of each planted module with the one that it is matched to, one to one."""
    from scipy.optimize import linear_sum_assignment

    both = planted @ members.T
    jaccard = both / np.maximum(planted.sum(axis=1)[:, None] + members.sum(axis=1) - both, 1)
    return float(jaccard[linear_sum_assignment(jaccard, maximize=True)].sum() / len(planted))


def _correlated_within(trial: Trial, members: np.ndarray, in_play: np.ndarray) -> float:
    """The share of pairs with |r| ≥ 0.7 that lie in one module, on a seeded subsample of the genes."""
    genes = generator(trial.problem.seed, "genes").permutation(np.flatnonzero(in_play))[:MOST_GENES]
    profiles = pd.DataFrame(trial.problem.values[:, genes])
    unit = ((profiles - profiles.mean()) / profiles.std(ddof=0)).fillna(0).to_numpy(np.float32)
    correlated = np.triu(np.abs(unit.T @ unit) >= CORRELATED * len(unit), 1)
    together = members[:, genes].T.astype(np.float32) @ members[:, genes] > 0
    return float(together[correlated].mean()) if correlated.any() else np.nan


def _write_gmt(table: pd.DataFrame, path: Path) -> None:
    sets = table.groupby(["module", "direction"], sort=False).gene
    lines = ("\t".join(["_".join(key), "genefill", *(" ".join(str(g).split()) for g in genes)]) for key, genes in sets)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _draw(weights: np.ndarray, members: np.ndarray, figure: "Figure") -> None:
    shown = weights[:, members.any(axis=0) | (not members.any())]
    order = np.lexsort((-np.abs(shown).max(axis=0), np.abs(shown).argmax(axis=0)))
    figure.set_size_inches(10, 5)
    axes, limit = figure.subplots(), np.quantile(np.abs(shown), 0.995) or 1
    extent = (0, shown.shape[1], len(shown) + 0.5, 0.5)
    image = axes.imshow(
        shown[:, order], cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto", extent=extent, interpolation="nearest"
    )
    axes.set(xlabel="genes, by their strongest module", ylabel="module")
    figure.colorbar(image, label="weight")
