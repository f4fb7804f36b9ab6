_target_: genefill.missingness.Random
fraction: 0.05
