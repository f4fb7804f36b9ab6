# Single-cell counts of mouse embryos before implantation (Deng et al. 2014): 317 cells.
_target_: genefill.datasets.published.SingleCells
study: deng
