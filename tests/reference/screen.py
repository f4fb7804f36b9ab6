"""A generated screen in the design of Perturb-seq, with a known network."""

import numpy as np
import pandas as pd

from genefill.data.dataset import Dataset
from genefill.datasets.synthetic_expression import SyntheticNetwork

NOISE = 0.5
"""The standard deviation of each gene's own variation, and of the error in measuring it."""
PUSH = 2.0
"""How far a perturbation moves its gene."""


def screen(genes, targets, replicates, controls, activated=0.3, seed=0):
    """Some of the genes are each perturbed in several samples, where they no longer follow their regulators."""
    rng = np.random.default_rng(seed)
    weights = SyntheticNetwork(genes=genes)._weights(rng)
    target_of_sample = np.r_[np.repeat(rng.permutation(genes)[:targets], replicates), [-1] * controls]
    perturbed = target_of_sample[:, None] == np.arange(genes)
    pushes = np.where(rng.random(genes) < activated, PUSH, -PUSH)
    inputs = rng.normal(0, NOISE, perturbed.shape) + perturbed * pushes
    levels = [
        np.linalg.solve(np.eye(genes) - (weights * ~is_perturbed).T, own)
        for own, is_perturbed in zip(inputs, perturbed, strict=True)
    ]

    names = pd.Index([f"G{gene}" for gene in range(genes)])
    sources, ends = weights.nonzero()
    gold = pd.DataFrame({"source": names[sources], "target": names[ends]})
    frame = pd.DataFrame(levels + rng.normal(0, NOISE, perturbed.shape), columns=names)
    return Dataset.of(frame, kind="expression", perturbed=perturbed, truths={"gold": gold})
