"""A model that outlives its fit, so that it can fill samples that it has not seen. `genefill.Imputer` is its door.

- solver.py has the steps of a fit, and the model that they give.
- gaussian.py learns how the features vary together, and predicts a sample's holes from its other values.
- detection.py moves that prediction to where a value would have gone missing, if the holes are low or high.
- feature_scale.py keeps the part of a working scale that holds for any sample.
"""
