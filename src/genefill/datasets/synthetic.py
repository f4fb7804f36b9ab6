"""Interaction maps with planted gene modules."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill.data.dataset import Dataset
from genefill.data.priors import Annotations, Network
from genefill.support.options import Count, NonNegative, Seed
from genefill.support.randomness import generator

SMALLEST_MODULE = 3
"""The fewest genes in a module, as in the simulation of Wang et al."""

LARGEST_MODULE = 30
"""The most genes in a module, as in the simulation of Wang et al."""

DEGREES_OF_FREEDOM = 4
"""Of the Student's t that stands in for real interaction scores, which have heavy tails."""


@dataclass(frozen=True)
class Synthetic:
    """Genes in modules of 3 to 30 that share one interaction profile, plus noise.

    A seed vector a is drawn from Student's t with 4 degrees of freedom. Each module's profile is a times
    N(1, |a|), entry by entry, and each entry then gets N(0, `noise`). Both spreads are variances.

    Args:
        genes: The number of query genes, in rows.
        library: The number of library genes, in columns. A symmetric map ignores it.
        symmetric: Put the same genes on both axes, with one score per pair of modules and no diagonal.
        noise: The variance of what is added to each entry.
        network_recall: The share of pairs within a module that the prior `network` links.
        network_noise: The number of random links in it, per true link.
        seed: The matrix's own seed. It is not the run's, so that repeated runs hide other entries of one matrix.

    Reference: Wang, Wang, Yang and Deng, Methods, 2014, §2.2, which draws a from the ESP map.
    """

    genes: Annotated[int, Field(ge=SMALLEST_MODULE)] = 250
    library: Count = 500
    symmetric: bool = False
    noise: NonNegative = 0.5
    network_recall: Annotated[float, Field(gt=0, le=1)] = 0.5
    network_noise: NonNegative = 0.5
    seed: Seed = 0

    def load(self) -> Dataset:
        rng = generator(self.seed, "synthetic")
        module_of_gene = _assign_modules(self.genes, rng)
        rows = names("G", self.genes)
        if self.symmetric:
            frame = pd.DataFrame(self._symmetric_scores(module_of_gene, rng), rows, rows)
        else:
            frame = pd.DataFrame(self._screen_scores(module_of_gene, rng), rows, names("L", self.library))
        return Dataset.of(
            frame,
            kind="interactions",
            priors={"network": Network(rows, self._links(module_of_gene, rng))},
            truths={"complexes": Annotations.of(rows, module_of_gene)},
        )

    def _screen_scores(self, module_of_gene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        module_count = module_of_gene.max() + 1
        profiles = _module_profiles(module_count, self.library, rng)
        return self._with_noise(profiles[module_of_gene], rng)

    def _symmetric_scores(self, module_of_gene: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        module_count = module_of_gene.max() + 1
        between_modules = _mirror_upper_triangle(_module_profiles(module_count, module_count, rng))
        signal = between_modules[module_of_gene][:, module_of_gene]
        scores = _mirror_upper_triangle(self._with_noise(signal, rng))
        np.fill_diagonal(scores, np.nan)
        return scores

    def _with_noise(self, signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return signal + rng.normal(0, np.sqrt(self.noise), signal.shape)

    def _links(self, module_of_gene: np.ndarray, rng: np.random.Generator) -> sparse.csr_array:
        """The prior network: some of the pairs within modules, and some pairs drawn at random."""
        pairs_within = np.argwhere(np.triu(module_of_gene[:, None] == module_of_gene, 1))
        true_count = max(1, round(self.network_recall * len(pairs_within)))
        true_pairs = rng.permutation(pairs_within)[:true_count]

        random_count = round(self.network_noise * len(true_pairs))
        random_pairs = rng.integers(self.genes, size=(random_count, 2))
        is_self_link = random_pairs[:, 0] == random_pairs[:, 1]

        first, second = np.concatenate([true_pairs, random_pairs[~is_self_link]]).T
        links = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(self.genes, self.genes))
        return (links + links.T).sign()


def _assign_modules(genes: int, rng: np.random.Generator) -> np.ndarray:
    """The number of each gene's module. Sizes are drawn so that the genes left over always make a whole module."""
    sizes = []
    remaining = genes
    while remaining > LARGEST_MODULE:
        largest = min(LARGEST_MODULE, remaining - SMALLEST_MODULE)
        size = int(rng.integers(SMALLEST_MODULE, largest + 1))
        sizes.append(size)
        remaining -= size
    sizes.append(remaining)
    return rng.permutation(np.repeat(np.arange(len(sizes)), sizes))


def _module_profiles(module_count: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """A row for each module, made from one seed vector that they all share."""
    seed_vector = rng.standard_t(DEGREES_OF_FREEDOM, length)
    return seed_vector * rng.normal(1, np.sqrt(np.abs(seed_vector)), (module_count, length))


def _mirror_upper_triangle(square: np.ndarray) -> np.ndarray:
    return np.triu(square) + np.triu(square, 1).T


def names(prefix: str, count: int) -> pd.Index:
    """Numbered labels, such as G0001, G0002 and so on."""
    return pd.Index([f"{prefix}{number:04d}" for number in range(1, count + 1)])
