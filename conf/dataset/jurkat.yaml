# Single-cell counts of mixed Jurkat and 293T cells (Zheng et al. 2017): a subset of 338 cells.
_target_: genefill.datasets.published.SingleCells
study: jurkat
