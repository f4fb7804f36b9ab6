# Two batches, each of which lacks some lines that the other has, as when studies are merged.
_target_: genefill.missingness.Batches
fraction: 0.4
