_target_: genefill.missingness.Cross
fraction: 0.05
