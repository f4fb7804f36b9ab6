_target_: genefill.datasets.published.SingleCells
study: cellbench
