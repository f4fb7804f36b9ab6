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

SMALLEST_MODULE, LARGEST_MODULE = 3, 30


@dataclass(frozen=True)
class Synthetic:
    """Genes in modules of 3 to 30 that share one interaction profile, plus noise.

    A seed vector a is drawn from Student's t with 4 degrees of freedom. Each module's profile is a times
    N(1, |a|), entry by entry, and each entry then gets N(0, `noise`). Both spreads are variances.

    Args:
        genes: The number of query genes, in rows.
        library: The number of library genes, in columns. A symmetric map ignores it.
        symmetric: Put the same genes on both axes, with one score per pair of modules and no diagonal.
        network_recall: The share of pairs within a module that the prior `network` links.
        network_noise: The number of random links in it, per true link.
        seed: Of the matrix. It is apart from the run's seed, so repeats hide other entries of one matrix.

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
        module = rng.permutation(_modules(self.genes, rng))
        modules = module.max() + 1
        base = rng.standard_t(4, modules if self.symmetric else self.library)
        profiles = base * rng.normal(1, np.sqrt(np.abs(base)), (modules, len(base)))
        signal = _from_upper(profiles)[module][:, module] if self.symmetric else profiles[module]
        values = signal + rng.normal(0, np.sqrt(self.noise), signal.shape)
        rows = names("G", self.genes)
        if self.symmetric:
            values = _from_upper(values)
            np.fill_diagonal(values, np.nan)
        return Dataset.of(
            pd.DataFrame(values, rows, rows if self.symmetric else names("L", self.library)),
            kind="interactions",
            priors={"network": Network(rows, self._links(module, rng))},
            truths={"complexes": Annotations.of(rows, module)},
        )

    def _links(self, module: np.ndarray, rng: np.random.Generator) -> sparse.csr_array:
        within = np.argwhere(np.triu(module[:, None] == module, 1))
        true = rng.permutation(within)[: max(1, round(self.network_recall * len(within)))]
        false = rng.integers(self.genes, size=(round(self.network_noise * len(true)), 2))
        ends = np.concatenate([true, false[false[:, 0] != false[:, 1]]]).T
        links = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), (self.genes, self.genes))
        return (links + links.T).sign()


def _modules(genes: int, rng: np.random.Generator) -> np.ndarray:
    sizes: list[int] = []
    while (left := genes - sum(sizes)) > LARGEST_MODULE:
        sizes.append(int(rng.integers(SMALLEST_MODULE, min(LARGEST_MODULE, left - SMALLEST_MODULE) + 1)))
    return np.repeat(np.arange(len(sizes) + 1), [*sizes, left])


def _from_upper(square: np.ndarray) -> np.ndarray:
    return np.triu(square) + np.triu(square, 1).T


def names(prefix: str, count: int) -> pd.Index:
    return pd.Index([f"{prefix}{number:04d}" for number in range(1, count + 1)])
