_target_: genefill.missingness.Thinning
fraction: 0.1
