"""Write the manual's example files beside this script. All their values are made up."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent


def write_map(rng):
    """scores.tsv has 80 genes in 8 complexes, with a quarter of the pairs unmeasured. ppi.tsv links some partners."""
    genes = np.array([f"G{number:02d}" for number in range(1, 81)])
    complex_of = rng.permutation(80) % 8

    # Two complexes interact as wholes, and each gene does so with its own strength.
    between = np.triu(rng.choice([-3.0, -1.0, 0.0, 2.0], (8, 8), p=[0.15, 0.15, 0.55, 0.15]))
    between += np.triu(between, 1).T
    strength = rng.uniform(0.5, 1.3, 80)
    scores = between[complex_of][:, complex_of] * np.outer(strength, strength) + rng.normal(0, 0.7, (80, 80))
    scores[rng.random((80, 80)) < 0.25] = np.nan
    scores = np.triu(scores, 1) + np.triu(scores, 1).T
    np.fill_diagonal(scores, np.nan)
    pd.DataFrame(scores, genes, genes).to_csv(FOLDER / "scores.tsv", sep="\t", float_format="%.2f")

    chance_of_link = np.where(complex_of[:, None] == complex_of, 0.3, 0.01)
    links = np.argwhere(np.triu(rng.random((80, 80)) < chance_of_link, 1))
    pd.DataFrame(genes[links]).to_csv(FOLDER / "ppi.tsv", sep="\t", header=False, index=False)


def write_proteins(rng):
    """proteins.tsv has raw intensities of 300 proteins in the 12 samples of groups.tsv. Only P001 to P040 change."""
    proteins = pd.Index([f"P{number:03d}" for number in range(1, 301)], name="protein")
    groups = np.repeat(["control", "treated"], 6)
    samples = pd.Index([f"{group}_{number % 6 + 1}" for number, group in enumerate(groups)], name="sample")

    log2 = rng.normal(23, 2, (300, 1)) + rng.normal(0, 0.35, (300, 12))
    log2[:20, groups == "treated"] += 2
    log2[20:40, groups == "treated"] -= 2

    # The detection limit is soft: it lies near 2 ** 21, and differs a little for each measurement.
    is_detected = log2 > rng.normal(21, 0.4, log2.shape)
    table = pd.DataFrame(2**log2, proteins, samples).where(is_detected)
    table.dropna(how="all").to_csv(FOLDER / "proteins.tsv", sep="\t", float_format="%.0f")
    pd.Series(groups, samples, name="group").to_csv(FOLDER / "groups.tsv", sep="\t")


if __name__ == "__main__":
    write_map(np.random.default_rng(0))
    write_proteins(np.random.default_rng(0))
