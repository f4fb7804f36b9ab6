_target_: genefill.datasets.published.SingleCells
study: deng
