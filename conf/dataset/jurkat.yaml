_target_: genefill.data.published.SingleCells
study: jurkat
