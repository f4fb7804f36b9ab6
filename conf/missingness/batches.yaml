_target_: genefill.missingness.Batches
fraction: 0.4
