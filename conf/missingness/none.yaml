_target_: genefill.missingness.Nothing
