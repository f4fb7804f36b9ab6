"""Colours, keys and axes that the figures share."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.image import AxesImage

BLUE = "#0072b2"
"""For the data. It and `ORANGE` are from Okabe and Ito's palette, which colour-blind readers can tell apart."""

ORANGE = "#d55e00"
"""For what was chosen or fitted."""

GREY = "#777777"
"""For references, such as what chance would give, and for holes."""

MOST_NAMES = 60
"""An axis of a heat map has room for this many names in small type."""

LONGEST_NAME = 24
"""Characters. A longer label is cut, so that it doesn't squeeze the plot out of the figure."""

MOST_FINELY_TICKED_DECADES = 2.5
"""A logarithmic axis up to this long is numbered at 1, 2 and 5, since powers of ten alone would be too few."""


def key_below(axes: Axes, **options: Any) -> None:
    """The key goes under the panel, where it can't hide any data."""
    from matplotlib.transforms import offset_copy

    under_the_label = offset_copy(axes.transAxes, axes.figure, y=-34, units="points")  # type: ignore[arg-type]
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under_the_label, frameon=False, **options)


def use_log_scale(axes: Axes, side: Literal["x", "y"]) -> None:
    """Numbered in plain figures. Call it after drawing and labelling: it reads the range, and adds to the label."""
    from matplotlib.ticker import LogLocator, NullFormatter

    axes.set(**{f"{side}scale": "log"})
    axis = axes.xaxis if side == "x" else axes.yaxis
    lowest, highest = axis.get_view_interval()
    if math.log10(highest / lowest) <= MOST_FINELY_TICKED_DECADES:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:.4g}")
    axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(f"{axis.get_label_text()} (log scale)")


def shortened(label: object) -> str:
    text = " ".join(str(label).split())
    if len(text) <= LONGEST_NAME:
        return text
    return text[: LONGEST_NAME - 1] + "…"


def name_ticks(axis: Axis, names: pd.Index, title: str) -> None:
    """Names the rows or columns of a heat map. If only some of the names fit, the axis's title says so."""
    step = math.ceil(len(names) / MOST_NAMES)
    positions = range(0, len(names), step)
    rotation = 90 if axis is axis.axes.xaxis else 0
    axis.set_ticks(positions, [shortened(names[position]) for position in positions], fontsize=6, rotation=rotation)
    if step > 1:
        title += f" (1 in {step} is named)"
    axis.set_label_text(title)


def signed_cells(axes: Axes, values: np.ndarray, limit: float) -> AxesImage:
    """A heat map from blue at −limit through white at 0 to red at +limit. NaN is grey."""
    from matplotlib import colormaps

    colours = colormaps["RdBu_r"].with_extremes(bad=GREY)
    return axes.imshow(values, cmap=colours, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
