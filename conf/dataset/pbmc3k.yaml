_target_: genefill.datasets.published.SingleCells
study: pbmc3k
