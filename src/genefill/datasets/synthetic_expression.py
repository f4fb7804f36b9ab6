"""Expression data with planted modules, or with a planted network."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from genefill.data.dataset import Dataset
from genefill.data.priors import BINDING, Annotations
from genefill.datasets.synthetic import names
from genefill.support.options import Count, NonNegative, Seed
from genefill.support.randomness import generator

Chance = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class SyntheticModules:
    """Nonnegative data in which each sample switches on a few overlapping modules, each bound by one factor.

    Args:
        overlap: The share of genes that are in a second module.
        noise: The standard deviation of what is added, where a member's signal is about 1.
        bound: The chance that a factor binds a gene of its module. Every gene is bound by one of its own.
    """

    samples: Count = 60
    genes: Count = 300
    modules: Annotated[int, Field(ge=2)] = 6
    overlap: Chance = 0.2
    noise: NonNegative = 0.3
    bound: Chance = 0.7
    seed: Seed = 0

    def load(self) -> Dataset:
        rng = generator(self.seed, "synthetic_modules")
        first, modules = rng.permutation(self.genes) % self.modules, np.arange(self.modules)[:, None]
        second = np.where(
            rng.random(self.genes) < self.overlap, first + rng.integers(1, self.modules, self.genes), first
        )
        members = (modules == first) | (modules == second % self.modules)
        activity = rng.gamma(4, 0.25, (self.samples, self.modules)) * (rng.random((self.samples, self.modules)) < 0.3)
        signal = activity @ (members * rng.uniform(0.7, 1.3, members.shape))
        values = np.maximum(signal + rng.normal(0, self.noise, signal.shape), 0)
        binds = (modules == first) | (members & (rng.random(members.shape) < self.bound))
        genes, factors = names("G", self.genes), names("TF", self.modules)

        def sets(table: np.ndarray) -> Annotations:
            return Annotations.of(genes[table.nonzero()[1]], factors[table.nonzero()[0]])

        frame = pd.DataFrame(values, names("S", self.samples), genes)
        return Dataset.of(frame, kind="expression", priors={BINDING: sets(binds)}, truths={"planted": sets(members)})


@dataclass(frozen=True)
class SyntheticNetwork:
    """Each gene is a weighted sum of a few regulators, plus noise. Some regulators have many targets.

    Args:
        series: The number of time series, in which regulators act a step later. 0 gives steady states.
    """

    samples: Annotated[int, Field(ge=2)] = 60
    genes: Annotated[int, Field(ge=3)] = 40
    regulators_per_gene: Count = 2
    series: Annotated[int, Field(ge=0)] = 0
    noise: NonNegative = 0.5
    seed: Seed = 0

    def load(self) -> Dataset:
        rng = generator(self.seed, "synthetic_network")
        weights, appeal = np.zeros((self.genes,) * 2), rng.pareto(1.5, self.genes) + 0.1
        for gene in range(1, self.genes):  # only earlier genes regulate, so there is no loop to blow up
            count = min(self.regulators_per_gene, gene)
            chosen = rng.choice(gene, count, replace=False, p=appeal[:gene] / appeal[:gene].sum())
            weights[chosen, gene] = rng.choice([-1, 1], count) * rng.uniform(0.6, 1, count) / np.sqrt(count)
        order = rng.permutation(self.genes)
        weights, values = weights[order][:, order], rng.normal(0, self.noise, (self.samples, self.genes))
        series = np.arange(self.samples) * self.series // self.samples if self.series else None
        if series is None:
            values = values @ np.linalg.inv(np.eye(self.genes) - weights)
        else:
            for step in np.flatnonzero(np.diff(series) == 0):
                values[step + 1] += values[step] @ weights
        genes = names("G", self.genes)
        gold = pd.DataFrame({"source": genes[weights.nonzero()[0]], "target": genes[weights.nonzero()[1]]})
        frame = pd.DataFrame(values, names("S", self.samples), genes)
        return Dataset.of(frame, kind="expression", series=series, truths={"gold": gold})
