"""The values that pass between the layers: Dataset, Problem, Fit, priors and labels."""
