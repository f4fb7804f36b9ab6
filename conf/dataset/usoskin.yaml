# Single-cell counts of mouse sensory neurons (Usoskin et al. 2015): a subset of 259 cells.
_target_: genefill.datasets.published.SingleCells
study: usoskin
