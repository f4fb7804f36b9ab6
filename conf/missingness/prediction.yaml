_target_: genefill.missingness.Prediction
fraction: 0.05
axis: null
