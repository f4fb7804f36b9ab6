_target_: genefill.data.published.SingleCells
study: pbmc3k
