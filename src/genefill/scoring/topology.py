"""The shape of a network, taken as undirected."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill import metrics
from genefill.data.labels import matches
from genefill.scoring.base import Scores, Trial
from genefill.support.errors import unknown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_EDGES_FOR_BETWEENNESS, MOST_NEIGHBOURS = 20_000, 30


@dataclass(frozen=True)
class Topology:
    """Degrees, the line log P(k) = log β − α·log k through those from the commonest up, and random-walk betweenness.

    Args:
        gene: Whose neighbourhood to draw. ``None`` is the gene of highest degree.
    """

    gene: str | None = None

    needs = ("network",)

    def score(self, trial: Trial) -> Scores:
        import networkx as nx

        genes, directed = trial.problem.columns, abs(sparse.csr_array(trial.fit.network))
        graph = nx.from_scipy_sparse_array(directed.maximum(directed.T))
        graph.remove_edges_from(list(nx.selfloop_edges(graph)))
        table = pd.DataFrame({"gene": genes, "degree": [graph.degree[node] for node in graph]})
        largest = graph.subgraph(max(nx.connected_components(graph), key=len))
        if len(largest) > 2 and graph.number_of_edges() <= MOST_EDGES_FOR_BETWEENNESS:
            table["betweenness"] = pd.Series(nx.current_flow_betweenness_centrality(largest, weight="weight"))

        shares = table.degree[table.degree > 0].value_counts(normalize=True).sort_index()
        tail = shares.loc[shares.idxmax() :] if len(shares) else shares
        found, line = {"mean_degree": table.degree.mean()}, None
        if len(tail) > 2:
            logs = np.log(tail.index.to_numpy()), np.log(tail.to_numpy())
            line = np.polyfit(*logs, 1)
            found |= {"power_law_exponent": -line[0], "power_law_r_squared": metrics.pearson(*logs) ** 2}
        named = matches(pd.Index([self.gene]), genes, {}).indices if self.gene else [table.degree.idxmax()]
        if not len(named):
            raise unknown("gene", self.gene, map(str, genes[:20]))
        figures = {
            "degrees": partial(_draw_degrees, shares, tail, line),
            "neighbourhood": partial(_draw_neighbourhood, graph, int(named[0]), genes),
        }
        return Scores(found, {"degrees": table}, figures)


def _draw_degrees(shares: pd.Series, tail: pd.Series, line: np.ndarray | None, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.plot(np.log10(shares.index), np.log10(shares), "o", markersize=4)
    if line is not None:
        axes.plot(np.log10(tail.index), np.polyval(line, np.log(tail.index)) / np.log(10), color="grey")
    axes.set(xlabel="log10 degree", ylabel="log10 share of genes")


def _draw_neighbourhood(graph: Any, centre: int, genes: pd.Index, figure: "Figure") -> None:
    import networkx as nx

    neighbours = sorted(graph[centre], key=lambda node: -graph[centre][node]["weight"])[:MOST_NEIGHBOURS]
    near = graph.subgraph([centre, *neighbours])
    weights = np.array([weight for *_, weight in near.edges(data="weight")])
    figure.set_size_inches(7, 7)
    axes = figure.subplots()
    places, widths = (nx.shell_layout(near, [[centre], neighbours]), 0.3 + 4 * weights / weights.max(initial=1e-12))
    labels = {node: str(genes[node]) for node in near}
    nx.draw(near, places, axes, labels=labels, width=widths, node_color="#cfe0f5", edge_color="grey", font_size=8)
    axes.set_title(f"the strongest neighbours of {genes[centre]}")
