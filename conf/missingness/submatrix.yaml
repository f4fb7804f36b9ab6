_target_: genefill.missingness.Submatrix
fraction: 0.05
