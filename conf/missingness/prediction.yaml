# Every entry of some genes, so that only a prior can predict them.
_target_: genefill.missingness.Prediction
fraction: 0.05
axis: null
