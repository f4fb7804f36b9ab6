"""A network's ranked edges, and how well they find those of a gold standard."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill import metrics
from genefill.data.labels import matches
from genefill.scoring.base import Scores, Trial
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_EDGES, MOST_GRAPHML_EDGES = 1_000_000, 20_000
TRUE_EDGES = (1, 2, 5, 20)
"""Precision is given where the ranking reaches each of these numbers of true edges."""


class Edges:
    needs = ("network",)
    reads = ("gold",)

    def score(self, trial: Trial) -> Scores:
        genes, weights = trial.problem.columns, sparse.csr_array(trial.fit.network).tocoo()
        order = np.argsort(-np.abs(weights.data), kind="stable")[:MOST_EDGES]
        ends = {"regulator": genes[weights.row[order]], "target": genes[weights.col[order]]}
        table = pd.DataFrame({**ends, "weight": weights.data[order]})
        scores = Scores(tables={"edges": table}, files={"network.graphml": partial(_write_graphml, table)})
        if "bounds" in trial.fit.tables:
            scores |= Scores(figures={"bounds": partial(_draw_bounds, trial.fit.tables["bounds"])})
        return scores | _against_gold(trial) if "gold" in trial.dataset.truths else scores


def _against_gold(trial: Trial) -> Scores:
    genes, gold = trial.problem.columns, trial.dataset.truths["gold"]
    sources, targets = (matches(genes, pd.Index(gold[end]), {}) for end in ("source", "target"))
    true, strength = (sources @ targets.T).toarray() > 0, np.abs(np.asarray(trial.fit.network))
    if not true.any():
        raise Refusal(
            f"no edge of the gold standard, such as {' → '.join(map(str, gold.iloc[0]))}, is between the genes"
        )
    possible = ~np.eye(len(genes), dtype=bool)
    if trial.problem.regulators is not None:
        possible &= trial.problem.regulators[:, None]
    pairs = np.triu(possible | possible.T)
    found = _ranking(true[possible], strength[possible])
    undirected = _ranking((true | true.T)[pairs], np.maximum(strength, strength.T)[pairs])
    found |= {f"undirected_{name}": value for name, value in undirected.items()}
    return Scores(found, figures={"precision_recall": partial(_draw_curve, true[possible], strength[possible])})


def _ranking(is_true: np.ndarray, strength: np.ndarray) -> dict[str, float]:
    """Within a tie, true edges are taken to come evenly."""
    true, taken = (np.append(0, counts) for counts in metrics.ranking_curve(is_true, strength))
    found = {"aupr": metrics.aupr(is_true, strength), "auroc": metrics.auroc(is_true, strength)}
    for count in (count for count in TRUE_EDGES if count <= true[-1]):
        level = np.searchsorted(true, count)
        found[f"true_{count}_precision"] = count / np.interp(
            count, true[level - 1 : level + 1], taken[level - 1 : level + 1]
        )
    early = np.interp(true[-1], taken, true) / true[-1] / is_true.mean() if true[-1] else np.nan
    return found | {"early_precision_ratio": early}


def _write_graphml(table: pd.DataFrame, path: Path) -> None:
    import networkx as nx

    strongest = table[:MOST_GRAPHML_EDGES].astype({"regulator": str, "target": str, "weight": float})
    graph = nx.from_pandas_edgelist(strongest, "regulator", "target", "weight", nx.DiGraph)
    nx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    nx.write_graphml(graph, path, prettyprint=False)


def _draw_curve(is_true: np.ndarray, strength: np.ndarray, figure: "Figure") -> None:
    true, taken = metrics.ranking_curve(is_true, strength)
    axes = figure.subplots()
    axes.step(true / true[-1], true / taken)
    axes.axhline(is_true.mean(), color="grey", linewidth=0.8)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02), title="directed edges")


def _draw_bounds(table: pd.DataFrame, figure: Any) -> None:
    figure.set_size_inches(9, 4)
    for axes, column in zip(figure.subplots(1, 2), ("sparsity", "leave_one_out_error"), strict=True):
        axes.plot(table.bound, table[column], "o-")
        axes.set(xlabel="bound (A)", ylabel=column.replace("_", " "))
