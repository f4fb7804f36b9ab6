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

ACTIVE_CHANCE = 0.3
"""The chance that a sample switches a module on. It is low, so that samples differ in which modules they show."""

ACTIVITY_SHAPE = 4
"""The shape of the gamma distribution of an active module's level. With a mean of 1, its standard deviation is 0.5."""

MEMBER_WEIGHT_RANGE = (0.7, 1.3)
"""A member's weight in its module is uniform on this range, so that members differ but none is faint."""

EDGE_WEIGHT_RANGE = (0.6, 1)
"""An edge's absolute weight is uniform on this range before scaling, so that no true edge is too weak to find."""

HUB_TAIL_INDEX = 1.5
"""The shape of the Pareto distribution of each gene's propensity to regulate. Its heavy tail makes a few hubs."""

LEAST_PROPENSITY = 0.1
"""Added to every propensity, so that any gene may be a regulator."""


@dataclass(frozen=True)
class SyntheticModules:
    """Nonnegative data in which each sample switches on a few overlapping modules, each bound by one factor.

    Args:
        overlap: The share of genes that are in a second module.
        noise: The standard deviation of what is added, where a member's signal is about 1.
        bound: The chance that a factor binds a gene of its module. Every gene is bound by one of its own.
        samples: The number of samples.
        genes: The number of genes.
        modules: The number of planted modules.
        seed: The seed of the data. The run's own seed is that of the mask and the solver.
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
        first_module = rng.permutation(self.genes) % self.modules
        in_first_module = self._indicator(first_module)
        is_member = in_first_module | self._second_modules(first_module, rng)
        values = self._expression(is_member, rng)
        is_bound = in_first_module | (is_member & (rng.random(is_member.shape) < self.bound))
        return Dataset.of(
            pd.DataFrame(values, names("S", self.samples), names("G", self.genes)),
            kind="expression",
            priors={BINDING: self._gene_sets(is_bound)},
            truths={"planted": self._gene_sets(is_member)},
        )

    def _indicator(self, module_of_gene: np.ndarray) -> np.ndarray:
        """Modules × genes, true at each gene's module."""
        return np.arange(self.modules)[:, None] == module_of_gene

    def _second_modules(self, first_module: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Modules × genes, true at the second module of each gene that has one."""
        has_second = rng.random(self.genes) < self.overlap
        other_module = (first_module + rng.integers(1, self.modules, self.genes)) % self.modules
        return self._indicator(other_module) & has_second

    def _expression(self, is_member: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        levels = rng.gamma(ACTIVITY_SHAPE, 1 / ACTIVITY_SHAPE, (self.samples, self.modules))
        is_active = rng.random(levels.shape) < ACTIVE_CHANCE
        weights = rng.uniform(*MEMBER_WEIGHT_RANGE, is_member.shape)
        signal = np.where(is_active, levels, 0) @ np.where(is_member, weights, 0)
        return np.maximum(signal + rng.normal(0, self.noise, signal.shape), 0)

    def _gene_sets(self, in_set: np.ndarray) -> Annotations:
        """From a modules × genes table. Each set is named after its module's transcription factor."""
        module, gene = in_set.nonzero()
        return Annotations.of(names("G", self.genes)[gene], names("TF", self.modules)[module])


@dataclass(frozen=True)
class SyntheticNetwork:
    """Each gene is a weighted sum of a few regulators, plus noise. Some regulators have many targets.

    Args:
        series: The number of time series, in which regulators act a step later. 0 gives steady states.
        samples: The number of samples.
        genes: The number of genes.
        regulators_per_gene: The number of genes that regulate each one.
        noise: The standard deviation of what is added to each gene.
        seed: The seed of the data. The run's own seed is that of the mask and the solver.
    """

    samples: Annotated[int, Field(ge=2)] = 60
    genes: Annotated[int, Field(ge=3)] = 40
    regulators_per_gene: Count = 2
    series: Annotated[int, Field(ge=0)] = 0
    noise: NonNegative = 0.5
    seed: Seed = 0

    def load(self) -> Dataset:
        rng = generator(self.seed, "synthetic_network")
        weights = self._weights(rng)
        noise = rng.normal(0, self.noise, (self.samples, self.genes))
        if self.series:
            series_of_samples = np.arange(self.samples) * self.series // self.samples
            values = _time_series(weights, noise, series_of_samples)
        else:
            series_of_samples = None
            values = _steady_states(weights, noise)

        genes = names("G", self.genes)
        regulators, targets = weights.nonzero()
        gold = pd.DataFrame({"source": genes[regulators], "target": genes[targets]})
        frame = pd.DataFrame(values, names("S", self.samples), genes)
        return Dataset.of(frame, kind="expression", series=series_of_samples, truths={"gold": gold})

    def _weights(self, rng: np.random.Generator) -> np.ndarray:
        """Regulators × targets.

        Only earlier genes regulate later ones, so that no feedback loop can blow up. The genes are then
        shuffled, so that their order gives nothing away.
        """
        weights = np.zeros((self.genes, self.genes))
        propensity = rng.pareto(HUB_TAIL_INDEX, self.genes) + LEAST_PROPENSITY
        for target in range(1, self.genes):
            count = min(self.regulators_per_gene, target)
            chances = propensity[:target] / propensity[:target].sum()
            regulators = rng.choice(target, count, replace=False, p=chances)
            signs = rng.choice([-1, 1], count)
            weights[regulators, target] = signs * rng.uniform(*EDGE_WEIGHT_RANGE, count) / np.sqrt(count)
        order = rng.permutation(self.genes)
        return weights[order][:, order]


def _steady_states(weights: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The x that solves x = x·W + noise, for each sample."""
    return noise @ np.linalg.inv(np.eye(len(weights)) - weights)


def _time_series(weights: np.ndarray, noise: np.ndarray, series_of_samples: np.ndarray) -> np.ndarray:
    """x(t) = x(t − 1)·W + noise. The first sample of each series is noise alone."""
    values = noise.copy()
    for sample in range(1, len(values)):
        if series_of_samples[sample] == series_of_samples[sample - 1]:
            values[sample] += values[sample - 1] @ weights
    return values
