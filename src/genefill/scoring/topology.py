"""The shape of a network, taken as undirected."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.labels import matches
from genefill.metrics import pearson
from genefill.scoring.base import Scores, Trial
from genefill.scoring.figures.networks import PowerLaw, draw_degrees, draw_neighbourhood
from genefill.support.errors import unknown

if TYPE_CHECKING:
    import networkx as nx

MOST_EDGES_FOR_BETWEENNESS = 20_000
"""Random-walk betweenness takes a pass over all genes for each edge, so a larger network goes without it."""

FEWEST_DEGREES_FOR_A_LINE = 3
"""A line fits any two points exactly, so a power law needs at least three distinct degrees."""

MOST_SUGGESTED_GENES = 20
"""A refusal of an unknown gene names at most this many known ones, to stay on one line."""


@dataclass(frozen=True)
class Topology:
    """Each gene's degree and random-walk betweenness, and a power law for the degrees.

    The power law is the least-squares line log P(k) = log β − α·log k, from the commonest degree k upward.

    Args:
        gene: Whose neighbourhood to draw. ``None`` is the gene of highest degree.
    """

    gene: str | None = None

    needs = ("network",)

    def score(self, trial: Trial) -> Scores:
        genes = trial.problem.columns
        graph = _undirected_graph(trial.fit.network)
        table = _centralities(graph, genes)
        degree_shares = table.degree[table.degree > 0].value_counts(normalize=True).sort_index()
        power_law = _fit_power_law(degree_shares)

        metrics = {"mean_degree": table.degree.mean()}
        if power_law is not None:
            metrics["power_law_exponent"] = power_law.exponent
            metrics["power_law_r_squared"] = power_law.r_squared
        figures = {
            "degrees": partial(draw_degrees, degree_shares, power_law),
            "neighbourhood": partial(draw_neighbourhood, graph, self._gene_to_draw(genes, table.degree), genes),
        }
        return Scores(metrics=metrics, tables={"degrees": table}, figures=figures)

    def _gene_to_draw(self, genes: pd.Index, degrees: pd.Series) -> int:
        """Its position among `genes`, which is also its node in the graph."""
        if not self.gene:
            return int(degrees.idxmax())
        positions = matches(pd.Index([self.gene]), genes, {}).indices
        if len(positions) == 0:
            raise unknown("gene", self.gene, map(str, genes[:MOST_SUGGESTED_GENES]))
        return int(positions[0])


def _undirected_graph(network: Any) -> nx.Graph:
    """Each pair of genes gets the greater of its two absolute weights. Nodes are the genes' positions."""
    import networkx as nx

    directed = abs(sparse.csr_array(network))
    graph = nx.from_scipy_sparse_array(directed.maximum(directed.T))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


def _centralities(graph: nx.Graph, genes: pd.Index) -> pd.DataFrame:
    """Each gene's degree, and the betweenness of those in the largest connected component."""
    import networkx as nx

    table = pd.DataFrame({"gene": genes, "degree": [graph.degree[node] for node in graph]})
    component = graph.subgraph(max(nx.connected_components(graph), key=len))
    # It takes three genes for one to lie between others.
    if len(component) > 2 and graph.number_of_edges() <= MOST_EDGES_FOR_BETWEENNESS:
        table["betweenness"] = pd.Series(nx.current_flow_betweenness_centrality(component, weight="weight"))
    return table


def _fit_power_law(degree_shares: pd.Series) -> PowerLaw | None:
    """`degree_shares` is the share of the genes that have each degree, in order of degree."""
    if degree_shares.empty:
        return None
    tail = degree_shares.loc[degree_shares.idxmax() :]
    if len(tail) < FEWEST_DEGREES_FOR_A_LINE:
        return None
    degrees = tail.index.to_numpy()
    log_degrees = np.log(degrees)
    log_shares = np.log(tail.to_numpy())
    slope, intercept = np.polyfit(log_degrees, log_shares, 1)
    return PowerLaw(degrees, exponent=-slope, intercept=intercept, r_squared=pearson(log_degrees, log_shares) ** 2)
