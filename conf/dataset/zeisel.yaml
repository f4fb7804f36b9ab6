_target_: genefill.datasets.published.SingleCells
study: zeisel
