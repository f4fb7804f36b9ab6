_target_: genefill.missingness.Replicates
fraction: 0.15
size: 3
