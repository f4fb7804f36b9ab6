# Single-cell counts of mouse cortex and hippocampus (Zeisel et al. 2015): 3,005 cells, well-expressed genes only.
_target_: genefill.datasets.published.SingleCells
study: zeisel
