# Single-cell counts of lung cancer cell lines, typed by genotype (Tian et al. 2019): 274 cells.
_target_: genefill.datasets.published.SingleCells
study: cellbench
