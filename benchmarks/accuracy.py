"""Draw docs/accuracy.png from the runs of `genefill run experiment=auto_accuracy`. Run it in the same folder."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

import genefill
from benchmarks.harness import ROOT

YEAST_MAPS = ["esp", "chromosome", "signalling", "plasma"]
METHODS = {"auto": "auto", "ngmc": "NG-MC", "lls": "LLS", "wnn": "wNN", "soft_impute": "Soft-Impute"}


def draw_map(panel: Axes, runs: pd.DataFrame) -> None:
    """Each method's mean over the masks, with a standard deviation on either side."""
    for solver, name in reversed(METHODS.items()):
        scores = runs.pearson[runs.solver == solver]
        colour = "tab:blue" if solver == "auto" else "0.4"
        panel.errorbar(scores.mean(), name, xerr=scores.std(), fmt="o", capsize=3, color=colour)
    panel.xaxis.set_major_locator(MaxNLocator(4))
    panel.margins(y=0.12)


def main() -> None:
    runs = genefill.results("auto_accuracy").query("status == 'FINISHED' and pattern == 'random'")
    figure = Figure(figsize=(11, 2.8), layout="constrained")
    for panel, name in zip(figure.subplots(1, len(YEAST_MAPS), sharey=True), YEAST_MAPS, strict=True):
        draw_map(panel, runs[runs.dataset == name])
        panel.set_title(name)
    figure.supxlabel("Pearson correlation on a hidden 5%: mean and standard deviation over the masks", size="medium")
    figure.savefig(ROOT / "docs" / "accuracy.png", dpi=110)


if __name__ == "__main__":
    main()
