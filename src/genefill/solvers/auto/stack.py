"""Stacking: turn an entry's features into an estimate and a calibrated 90% interval.

    estimate = blend + trust × correction
    half-width = calibrated factor × size^0.6 × lopsidedness^0.25

The blend is a nonnegative combination of the members' estimates, and the correction is the neural net's prediction of
what the blend misses. The net also predicts the two half-widths: their geometric mean is the size, and each one's
ratio to that is its lopsidedness. All this is fitted on training examples. The remaining examples set the trust,
between 0 and 1, and the factor.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from genefill.data.blocks import row_blocks
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto import neural_net
from genefill.solvers.auto.calibration import Calibration, Prediction
from genefill.solvers.auto.features import Features

CALIBRATION_SHARE = 0.15
"""The share of the examples' groups that is kept from training, to calibrate on."""
ENOUGH_CALIBRATION_GROUPS = 100
LARGEST_CALIBRATION_SHARE = 0.4
"""A small matrix gives up more than the usual share to reach that many groups, but no more than this."""

SIZE_POWER = 0.6
SKEW_POWER = 0.25
"""Powers on an interval's learnt size and lopsidedness. Below 1, the same coverage takes less width on average.
They were chosen on the yeast maps."""

LEAST_SPREAD = 1e-5
"""A feature that varies less than this is constant but for rounding, and is set to zero."""
LARGEST_FEATURE = 25
"""Standardised features are clipped to this, since far outside its training range the neural net can't be trusted."""
LEAST_RESIDUAL = 1e-6
TINY = 1e-12
"""These two keep an exact blend, and a correction of zero, from dividing by zero."""
ENTRIES_PER_BLOCK = 1 << 13
"""The hidden layers of this many entries fit in a core's cache."""


class Examples(NamedTuple):
    """Entries whose features were computed without their true value.

    Attributes:
        features: A row for each example, as `Features.at` gives them.
        groups: Examples of one group, such as an entry that two folds held out, are not independent. So a group is
            either trained on or calibrated on.
    """

    features: np.ndarray
    truth: np.ndarray
    groups: np.ndarray

    @classmethod
    def joined(cls, parts: list["Examples"]) -> "Examples":
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def part(self, kept: np.ndarray) -> "Examples":
        return Examples(self.features[kept], self.truth[kept], self.groups[kept])


@dataclass(frozen=True)
class Stack:
    """A trained stack.

    Attributes:
        feature_names: The features that it was trained on, and must be given.
        swapped_order: On a symmetric map, see `Features.swapped_order`. Both orders are predicted, and averaged.
        blend_weights: The weight of each member's estimate in the blend.
        scaling: Standardises the features for the neural net.
        residual_size: The root mean square of what the blend misses, which is the unit of the neural net's outputs.
    """

    feature_names: list[str]
    swapped_order: np.ndarray | None
    blend_weights: np.ndarray
    scaling: Scaling
    residual_size: float
    weights: neural_net.Weights
    trust: float = 1.0
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def fitted(cls, examples: Examples, layout: Features, rng: np.random.Generator) -> Self:
        """`layout` tells which columns the examples have. With a single group, it is trained and calibrated on."""
        calibrates = _calibration_examples(examples.groups, rng)
        training = examples if calibrates.all() else examples.part(~calibrates)
        return cls._trained(training, layout, rng)._calibrated(examples.part(calibrates))

    @classmethod
    def _trained(cls, examples: Examples, layout: Features, rng: np.random.Generator) -> Self:
        features = examples.features
        estimates = features[:, : len(layout.estimates)]
        blend_weights = nnls(estimates.astype(float), examples.truth)[0].astype(np.float32)
        residuals = (examples.truth - estimates @ blend_weights).astype(np.float32)
        if layout.swapped_order is not None:
            features = np.concatenate([features, features[:, layout.swapped_order]])
            residuals = np.tile(residuals, 2)

        spread = features.std(axis=0, dtype=float)
        spread[spread <= LEAST_SPREAD] = np.inf
        scaling = Scaling(features.mean(axis=0, dtype=float).astype(np.float32), spread.astype(np.float32))
        residual_size = float(np.sqrt(np.mean(residuals**2))) or LEAST_RESIDUAL
        weights = neural_net.train(_net_input(features, scaling), residuals / residual_size, rng)
        return cls(layout.names, layout.swapped_order, blend_weights, scaling, residual_size, weights)

    def _calibrated(self, examples: Examples) -> Self:
        """The trust is the least-squares slope of what the blend misses on the neural net's correction."""
        blend = self._blend(examples.features)
        correction = self._predict_table(examples.features).estimate - blend
        slope = correction @ (examples.truth - blend) / (correction @ correction + TINY)
        stack = replace(self, trust=float(np.clip(slope, 0, 1)))
        return replace(stack, calibration=Calibration.fitted(stack._predict_table(examples.features), examples.truth))

    def predict(self, features: Features, wanted: np.ndarray) -> Prediction:
        """Matrices shaped like `wanted`, with the prediction where that is true and zeros elsewhere."""
        assert features.names == self.feature_names, "a stack must be given the features that it was trained on"
        matrices = Prediction(*np.zeros((3, *wanted.shape), np.float32))
        for block in row_blocks(wanted.shape, ENTRIES_PER_BLOCK):
            rows, columns = wanted[block].nonzero()
            rows += block.start
            prediction = self._predict_table(features.at(rows, columns))
            for matrix, entries in zip(matrices, prediction, strict=True):
                matrix[rows, columns] = entries
        return matrices

    def _predict_table(self, features: np.ndarray) -> Prediction:
        residual, log_half_widths = self._net_output(features)
        estimate = self._blend(features) + self.trust * self.residual_size * residual
        log_size = log_half_widths.mean(axis=1)
        log_skew = log_half_widths.T - log_size
        below, above = self.residual_size * np.exp(SIZE_POWER * log_size + SKEW_POWER * log_skew)
        return self.calibration.apply(Prediction(estimate, estimate - below, estimate + above))

    def _blend(self, features: np.ndarray) -> np.ndarray:
        return features[:, : len(self.blend_weights)] @ self.blend_weights

    def _net_output(self, features: np.ndarray) -> neural_net.Output:
        output = neural_net.forward(self.weights, _net_input(features, self.scaling))
        if self.swapped_order is None:
            return output
        swapped = neural_net.forward(self.weights, _net_input(features[:, self.swapped_order], self.scaling))
        residual = (output.residual + swapped.residual) / 2
        return neural_net.Output(residual, (output.log_half_widths + swapped.log_half_widths) / 2)


def _calibration_examples(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """True for the examples of a random share of the groups."""
    distinct, group_of_example = np.unique(groups, return_inverse=True)
    count = len(distinct)
    share = np.clip(ENOUGH_CALIBRATION_GROUPS / count, CALIBRATION_SHARE, LARGEST_CALIBRATION_SHARE)
    group_calibrates = rng.permutation(count) < share * count
    return group_calibrates[group_of_example]


def _net_input(features: np.ndarray, scaling: Scaling) -> np.ndarray:
    return np.clip(scaling.standardize(features), -LARGEST_FEATURE, LARGEST_FEATURE)
