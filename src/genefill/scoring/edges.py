"""A network's ranked edges, and how well they find those of a gold standard."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.labels import matches
from genefill.metrics import aupr, auroc
from genefill.scoring.base import Scores, Trial
from genefill.scoring.figures.networks import draw_precision_recall
from genefill.scoring.figures.tuning import draw_outcomes

MOST_EDGES = 1_000_000
"""The table keeps only the strongest edges, since a dense network has one for every pair of genes."""

MOST_GRAPHML_EDGES = 20_000
"""The GraphML file keeps fewer, since it is slow to write and is meant for a graph viewer."""

TRUE_EDGE_COUNTS = (1, 2, 5, 20)
"""Precision is given where the ranking reaches each of these numbers of true edges."""


class Edges:
    """Lists a network's edges by absolute weight, and scores that ranking if there is a gold standard."""

    needs = ("network",)
    reads = ("gold",)
    genes_in = "columns"

    def score(self, trial: Trial) -> Scores:
        table = _strongest_edges(trial.fit.network, trial.problem.columns)
        scores = Scores(tables={"edges": table}, files={"network.graphml": partial(_write_graphml, table)})
        if trial.fit.tuning is not None:
            scores |= Scores(figures={"bounds": partial(draw_outcomes, trial.fit.tuning, trial.fit.chosen)})
        if "gold" in trial.dataset.truths:
            scores |= _against_gold(trial)
        return scores


def _strongest_edges(network: Any, genes: pd.Index) -> pd.DataFrame:
    edges = sparse.csr_array(network).tocoo()
    order = np.argsort(-np.abs(edges.data), kind="stable")[:MOST_EDGES]
    return pd.DataFrame(
        {"regulator": genes[edges.row[order]], "target": genes[edges.col[order]], "weight": edges.data[order]}
    )


def _against_gold(trial: Trial) -> Scores:
    """Scores the edges as directed, and again as undirected, where a pair has the stronger of its two weights."""
    genes = trial.problem.columns
    is_true = gold_adjacency(trial.dataset.truths["gold"], genes).toarray() > 0
    strength = np.abs(np.asarray(trial.fit.network))
    possible_edges = ~np.eye(len(genes), dtype=bool)
    if trial.problem.regulators is not None:
        possible_edges &= trial.problem.regulators[:, None]
    possible_pairs = np.triu(possible_edges | possible_edges.T)

    metrics = _ranking_metrics(is_true[possible_edges], strength[possible_edges])
    pair_is_true = (is_true | is_true.T)[possible_pairs]
    pair_strength = np.maximum(strength, strength.T)[possible_pairs]
    for name, value in _ranking_metrics(pair_is_true, pair_strength).items():
        metrics[f"undirected_{name}"] = value

    draw = partial(draw_precision_recall, is_true[possible_edges], strength[possible_edges])
    return Scores(metrics=metrics, figures={"precision_recall": draw})


def gold_adjacency(gold: pd.DataFrame, genes: pd.Index) -> sparse.csr_array:
    """Regulators × targets, positive where the gold standard has an edge."""
    sources = matches(genes, pd.Index(gold["source"]), {})
    targets = matches(genes, pd.Index(gold["target"]), {})
    return sources @ targets.T


def _ranking_metrics(is_true: np.ndarray, strength: np.ndarray) -> dict[str, float]:
    """The areas under the two curves, and the precision at the top of the ranking.

    Within a tie the true edges are taken to be spread evenly, so the counts there are interpolated.
    """
    metrics = {"aupr": aupr(is_true, strength), "auroc": auroc(is_true, strength)}
    true_so_far, edges_so_far = _counts_down_the_ranking(is_true, strength)
    true_total = true_so_far[-1]

    for count in TRUE_EDGE_COUNTS:
        if count <= true_total:
            reached_at = np.searchsorted(true_so_far, count)
            last_step = slice(reached_at - 1, reached_at + 1)
            edges_needed = np.interp(count, true_so_far[last_step], edges_so_far[last_step])
            metrics[f"true_{count}_precision"] = count / edges_needed

    # Early precision is that of as many top edges as there are true ones. The ratio is to a random ranking's.
    metrics["early_precision_ratio"] = np.nan
    if true_total > 0:
        early_precision = np.interp(true_total, edges_so_far, true_so_far) / true_total
        metrics["early_precision_ratio"] = early_precision / is_true.mean()
    return metrics


def _counts_down_the_ranking(is_true: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of true edges and of all edges at or above each distinct strength, after a leading 0."""
    _, rank = np.unique(-strength, return_inverse=True)
    true_so_far = np.cumsum(np.bincount(rank, weights=is_true))
    edges_so_far = np.cumsum(np.bincount(rank))
    return np.append(0, true_so_far), np.append(0, edges_so_far)


def _write_graphml(table: pd.DataFrame, path: Path) -> None:
    import networkx as nx

    strongest = table[:MOST_GRAPHML_EDGES].astype({"regulator": str, "target": str, "weight": float})
    graph = nx.from_pandas_edgelist(strongest, "regulator", "target", "weight", nx.DiGraph)
    nx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    nx.write_graphml(graph, path, prettyprint=False)
