"""A network's edges against a gold standard, its degrees, and the neighbours of one gene."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from genefill.metrics import aupr
from genefill.scoring.figures.style import BLUE, GREY, ORANGE, key_below, shortened, use_log_scale

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

MOST_NEIGHBOURS = 30
"""The neighbours that are drawn round a gene. With many more, their labels would overlap."""

THINNEST_LINE = 0.3
"""Points. The weakest edges must still show."""

THICKEST_LINE = 4.3
"""Points, for the strongest edge that is drawn."""


class PowerLaw(NamedTuple):
    """The line log P(k) = intercept − exponent·log k, and the degrees k that it was fitted to."""

    degrees: np.ndarray
    exponent: float
    intercept: float
    r_squared: float


def draw_precision_recall(is_true: np.ndarray, strength: np.ndarray, figure: Figure) -> None:
    """The steps are drawn so that the area under them is the metric `aupr`."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, _ = precision_recall_curve(is_true, strength)
    # The last point, a precision of 1 at a recall of 0, is a convention. The top edges' own precision takes its place.
    precision[-1] = precision[-2]
    figure.set_size_inches(6.4, 5.6)
    axes = figure.subplots()
    label = f"edges ranked by absolute weight (area {aupr(is_true, strength):.3f})"
    axes.step(recall, precision, where="post", color=BLUE, label=label)
    chance = f"a random ranking ({is_true.sum():,} true of {len(is_true):,} possible edges)"
    axes.axhline(is_true.mean(), color=GREY, linestyle="--", linewidth=1, label=chance)
    axes.set(
        title="Directed edges against the gold standard\nEach point of the curve is one cut-off on the weights",
        xlabel="recall (share of the true edges that are kept)",
        ylabel="precision (share of the kept edges that are true)",
        xlim=(0, 1),
        ylim=(0, 1.02),
    )
    key_below(axes)


def draw_degrees(degree_shares: pd.Series, power_law: PowerLaw | None, figure: Figure) -> None:
    """`degree_shares` is the share of the linked genes that have each degree."""
    figure.set_size_inches(6.4, 5.6)
    axes = figure.subplots()
    label = "observed" if len(degree_shares) else "no gene has an edge"
    axes.plot(degree_shares.index, degree_shares, "o", color=BLUE, markersize=4, label=label)
    if power_law is not None:
        fitted_shares = np.exp(power_law.intercept - power_law.exponent * np.log(power_law.degrees))
        label = (
            f"power law, from the commonest degree up: exponent {power_law.exponent:.2f}, R² {power_law.r_squared:.2f}"
        )
        axes.plot(power_law.degrees, fitted_shares, color=ORANGE, label=label)
    axes.set(
        title="Degrees of the network, taken as undirected\nEach dot is all the genes of one degree",
        xlabel="degree, in neighbours",
        ylabel="share of the linked genes",
    )
    if len(degree_shares):
        use_log_scale(axes, "x")
        use_log_scale(axes, "y")
    key_below(axes)


def draw_neighbourhood(graph: nx.Graph, centre: int, genes: pd.Index, figure: Figure) -> None:
    """A gene with its strongest neighbours in a ring, clockwise from the top. Nodes are positions among `genes`."""
    from matplotlib.lines import Line2D

    edges_of_centre = graph[centre]
    neighbours = sorted(edges_of_centre, key=lambda node: -edges_of_centre[node]["weight"])[:MOST_NEIGHBOURS]
    angles = np.linspace(0, 2 * np.pi, len(neighbours), endpoint=False)
    ring = np.column_stack([np.sin(angles), np.cos(angles)])
    places = {centre: np.zeros(2), **dict(zip(neighbours, ring, strict=True))}
    edges = list(graph.subgraph(places).edges(data="weight"))
    strongest = max((weight for _, _, weight in edges), default=0)
    name = shortened(genes[centre])

    def width_of(weight: float) -> float:
        return THINNEST_LINE + (THICKEST_LINE - THINNEST_LINE) * weight / strongest

    figure.set_size_inches(7.5, 8.5)
    axes = figure.subplots()
    for first, second, weight in edges:
        x, y = np.transpose([places[first], places[second]])
        if centre in (first, second):
            axes.plot(x, y, color=ORANGE, linewidth=width_of(weight), zorder=2)
        else:
            axes.plot(x, y, color=GREY, linewidth=width_of(weight), alpha=0.6, zorder=1)
    key = axes.plot(0, 0, "o", color=ORANGE, markersize=14, zorder=3, label=name)
    key += axes.plot(*ring.T, "o", color=BLUE, markersize=9, zorder=3, label="a neighbour")
    for node, angle, (x, y) in zip(neighbours, np.degrees(angles), 1.06 * ring, strict=True):
        # Names point outward, and those on the left are turned over so that none is upside down.
        rotation, side = (90 - angle, "left") if angle <= 180 else (270 - angle, "right")
        label = shortened(genes[node])
        axes.text(x, y, label, rotation=rotation, rotation_mode="anchor", ha=side, va="center", fontsize=8)

    if edges:
        key.append(Line2D([], [], color=ORANGE, label=f"an edge of {name}"))
        key.append(Line2D([], [], color=GREY, alpha=0.6, label="an edge between neighbours"))
        for weight in (strongest, strongest / 4):
            key.append(Line2D([], [], color="black", linewidth=width_of(weight), label=f"|weight| = {weight:.2g}"))
    axes.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
    axes.set_axis_off()
    figure.suptitle(
        f"The neighbours of {name}: {len(neighbours)} of {len(edges_of_centre)}, clockwise from the strongest\n"
        "Each dot is a gene, and each line an edge in either direction"
    )
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False)
