"""A tidy dataset in the forms in which users' own data arrive, with the way back for scoring."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from scipy import special

from genefill.data.dataset import Dataset
from genefill.data.layout import Turn
from genefill.datasets.part import nearly_complete_part
from genefill.support.errors import NotApplicable
from genefill.support.options import Count, Seed, build, named_config
from genefill.support.randomness import generator

Disguise = Literal["none", "intensities", "proportions", "one_unit", "many_units", "outliers"]

PROPORTION_MARGIN = 1e-3
"""Proportions are kept this far from 0 and 1, whose logits are infinite."""
ONE_UNIT = (1e4, 3e5)
"""The factor and the offset of the one line that is in other units, as a total ion count is beside log ratios."""
UNITS_LOG_SPREAD = 3
"""With `many_units`, the standard deviation of the natural logs of the lines' factors. They span five decades."""
OUTLIER_SIZES = (1e3, -1e5, 1e7)
"""Three cells are replaced by this many standard deviations."""


@dataclass(frozen=True, eq=False)
class Tidy:
    """The tidy `values`, and how to take a disguised matrix back: subtract the offsets, then divide by the factors."""

    values: np.ndarray
    disguise: Disguise
    offsets: Any = 0.0
    factors: Any = 1.0

    def undo(self, disguised: np.ndarray) -> np.ndarray:
        """An estimate outside the disguise's range is moved to its edge, where it scores badly."""
        smallest = np.finfo(float).tiny
        if self.disguise == "intensities":
            disguised = np.log2(np.maximum(disguised, smallest))
        elif self.disguise == "proportions":
            disguised = special.logit(np.clip(disguised, smallest, np.nextafter(1, 0)))
        return (disguised - self.offsets) / self.factors


@dataclass(frozen=True)
class Disguised:
    """A nearly complete part of another dataset, disguised. Its truth `tidy` undoes that.

    Args:
        original: The name of a packaged dataset of real values. Its priors are left out. Values that are
            all between 0 and 1 are proportions, whose tidy form is their logits.
        disguise: `intensities` is 2 to the power of each value, and `proportions` the logistic function of it.
            `one_unit` puts one line of the short side in other units, and `many_units` all. `outliers` spoils cells.
        most_genes: Keep at most this many random lines of the long side, or of both sides of a map.
        seed: The seed of the data. The run's own seed is that of the mask and the solver.
    """

    original: str = "synthetic"
    disguise: Disguise = "none"
    most_genes: Count = 1000
    seed: Seed = 0

    def load(self) -> Dataset:
        dataset = build("dataset", named_config("dataset", self.original)).load()
        if dataset.kind == "counts":
            raise NotApplicable(f"only real values can be disguised, and {self.original} is counts")
        rng = generator(self.seed, "disguise")
        dataset = nearly_complete_part(dataset, self.most_genes, rng)
        values = dataset.values
        if np.nanmin(values) >= 0 and np.nanmax(values) <= 1:
            values = special.logit(np.clip(values, PROPORTION_MARGIN, 1 - PROPORTION_MARGIN)) / np.log(2)
        tidy = self._tidy(values, dataset.symmetric, rng)
        disguised = _disguise(tidy, rng)
        if dataset.symmetric:
            disguised = np.triu(disguised) + np.triu(disguised, 1).T
        return replace(dataset, values=disguised, priors={}, truths={"tidy": tidy}, series=None)

    def _tidy(self, values: np.ndarray, symmetric: bool, rng: np.random.Generator) -> Tidy:
        if self.disguise == "proportions":  # the bulk of the values then lies between 0.1 and 0.9
            spread = np.nanstd(values)
            return Tidy(values, self.disguise, -np.nanmean(values) / spread, 1 / spread)
        if self.disguise not in ("one_unit", "many_units"):
            return Tidy(values, self.disguise)
        if symmetric:
            raise NotApplicable("all of a symmetric map is in one unit")

        lines = min(values.shape)
        offsets = np.zeros((1, lines))
        if self.disguise == "many_units":
            factors = rng.lognormal(0, UNITS_LOG_SPREAD, (1, lines))
        else:
            factors = np.ones((1, lines))
            odd_one = (0, rng.integers(lines))
            factors[odd_one], offsets[odd_one] = ONE_UNIT
        turn = Turn.to_tall(values.shape)
        return Tidy(values, self.disguise, turn(offsets), turn(factors))


def _disguise(tidy: Tidy, rng: np.random.Generator) -> np.ndarray:
    values = tidy.values * tidy.factors + tidy.offsets
    if tidy.disguise == "intensities":
        return np.exp2(values)
    if tidy.disguise == "proportions":
        return special.expit(values)
    if tidy.disguise == "outliers":
        # Above the diagonal, so that a symmetric map keeps them.
        cells = rng.choice(np.flatnonzero(np.triu(~np.isnan(values), 1)), len(OUTLIER_SIZES), replace=False)
        values.flat[cells] = np.nanstd(values) * np.array(OUTLIER_SIZES)
    return values
