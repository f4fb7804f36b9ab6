"""Stacking: turn an entry's features into an estimate and a calibrated 90% interval.

    estimate = blend + trust × correction
    half-width = calibrated factor × size^0.6 × lopsidedness^0.25

The blend is a nonnegative combination of the members' estimates, and the correction is the neural nets' mean
prediction of what the blend misses. They also predict the two half-widths: their geometric mean is the size, and each
one's ratio to that is its lopsidedness. Each net is kept from some of the examples. Its outputs on those set the trust,
between 0 and 1, and the factor.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import nnls

from genefill.data.blocks import row_blocks
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto import neural_net
from genefill.solvers.auto.calibration import Calibration, Prediction
from genefill.solvers.auto.features import Features

PARTS = 6
"""The examples' groups are split into this many parts. Each net is trained on all parts but one."""
BATCHES_FOR_ALL_NETS = 8000
"""As many nets are trained as this allows. Few examples make one net unsteady, and they make six cheap."""
FEWEST_TO_CALIBRATE_ON = 30
"""With fewer examples like the holes, their 90% quantile would be a guess, and all examples are used."""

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
        groups: Examples of one group, such as an entry that two folds held out, are not independent. So a net is
            judged only on groups that it wasn't trained on.
        is_like_holes: Which examples were drawn to resemble the real holes. Only those are calibrated on.
    """

    features: np.ndarray
    truth: np.ndarray
    groups: np.ndarray
    is_like_holes: np.ndarray

    @classmethod
    def joined(cls, parts: list[Examples]) -> Examples:
        return cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def part(self, kept: np.ndarray) -> Examples:
        return Examples(*(column[kept] for column in self))


@dataclass(frozen=True)
class Stack:
    """A trained stack.

    Attributes:
        feature_names: The features that it was trained on, and must be given.
        swapped_order: On a symmetric map, see `Features.swapped_order`. Both orders are predicted, and averaged.
        blend_weights: The weight of each member's estimate in the blend.
        scaling: Standardises the features for the neural nets.
        residual_size: The root mean square of what the blend misses, which is the unit of the nets' outputs.
        nets: Their outputs are averaged.
    """

    feature_names: list[str]
    swapped_order: np.ndarray | None
    blend_weights: np.ndarray
    scaling: Scaling
    residual_size: float
    nets: tuple[neural_net.Weights, ...] = ()
    trust: float = 1.0
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def fitted(cls, examples: Examples, layout: Features, rng: np.random.Generator) -> Self:
        """`layout` tells which columns the examples have. With a single group, it is trained and calibrated on."""
        stack = cls._blended(examples, layout)
        part_of_example = _parts(examples.groups, rng)
        nets = []
        unseen = []
        outputs = []
        for part in range(min(stack._nets_affordable(examples), part_of_example.max() + 1)):
            is_left_out = part_of_example == part
            training = examples if is_left_out.all() else examples.part(~is_left_out)
            net = stack._train_net(training, rng)
            left_out = examples.part(is_left_out)
            nets.append(net)
            unseen.append(left_out)
            outputs.append(stack._output_of([net], left_out.features))
        output = neural_net.Output(*(np.concatenate(column) for column in zip(*outputs, strict=True)))
        return replace(stack, nets=tuple(nets))._calibrated(Examples.joined(unseen), output)

    @classmethod
    def _blended(cls, examples: Examples, layout: Features) -> Self:
        """A stack with its blend and its scalings, and no net yet."""
        estimates = examples.features[:, : len(layout.estimates)]
        blend_weights = nnls(estimates.astype(float), examples.truth)[0].astype(np.float32)
        residual_size = float(np.sqrt(np.mean((examples.truth - estimates @ blend_weights) ** 2))) or LEAST_RESIDUAL
        features = _in_both_orders(examples.features, layout.swapped_order)
        spread = features.std(axis=0, dtype=float)
        spread[spread <= LEAST_SPREAD] = np.inf
        scaling = Scaling(features.mean(axis=0, dtype=float).astype(np.float32), spread.astype(np.float32))
        return cls(layout.names, layout.swapped_order, blend_weights, scaling, residual_size)

    def _nets_affordable(self, examples: Examples) -> int:
        orders = 1 if self.swapped_order is None else 2
        return max(BATCHES_FOR_ALL_NETS // neural_net.batches_for(orders * len(examples.truth)), 1)

    def _train_net(self, examples: Examples, rng: np.random.Generator) -> neural_net.Weights:
        residuals = (examples.truth - self._blend(examples.features)) / self.residual_size
        features = _in_both_orders(examples.features, self.swapped_order)
        if self.swapped_order is not None:
            residuals = np.tile(residuals, 2)
        return neural_net.train(self._net_input(features), residuals.astype(np.float32), rng)

    def _calibrated(self, examples: Examples, output: neural_net.Output) -> Self:
        """The trust is the least-squares slope of what the blend misses on the nets' correction."""
        blend = self._blend(examples.features)
        correction = self.residual_size * output.residual
        slope = correction @ (examples.truth - blend) / (correction @ correction + TINY)
        stack = replace(self, trust=float(np.clip(slope, 0, 1)))
        like_holes = examples.is_like_holes
        if np.count_nonzero(like_holes) < FEWEST_TO_CALIBRATE_ON:
            like_holes = np.ones_like(like_holes)
        prediction = Prediction(*(column[like_holes] for column in stack._prediction(blend, output)))
        calibration = Calibration.fitted(prediction, examples.truth[like_holes], examples.groups[like_holes])
        return replace(stack, calibration=calibration)

    def predict(self, features: Features, wanted: np.ndarray) -> Prediction:
        """Matrices shaped like `wanted`, with the prediction where that is true and zeros elsewhere."""
        assert features.names == self.feature_names, "a stack must be given the features that it was trained on"
        matrices = Prediction(*np.zeros((3, *wanted.shape), np.float32))
        for block in row_blocks(wanted.shape, ENTRIES_PER_BLOCK):
            rows, columns = wanted[block].nonzero()
            rows += block.start
            table = features.at(rows, columns)
            prediction = self._prediction(self._blend(table), self._output_of(self.nets, table))
            for matrix, entries in zip(matrices, prediction, strict=True):
                matrix[rows, columns] = entries
        return matrices

    def _prediction(self, blend: np.ndarray, output: neural_net.Output) -> Prediction:
        estimate = blend + self.trust * self.residual_size * output.residual
        log_size = output.log_half_widths.mean(axis=1)
        log_skew = output.log_half_widths.T - log_size
        below, above = self.residual_size * np.exp(SIZE_POWER * log_size + SKEW_POWER * log_skew)
        return self.calibration.apply(Prediction(estimate, estimate - below, estimate + above))

    def _blend(self, features: np.ndarray) -> np.ndarray:
        return features[:, : len(self.blend_weights)] @ self.blend_weights

    def _output_of(self, nets: Sequence[neural_net.Weights], features: np.ndarray) -> neural_net.Output:
        """The mean over the nets, and on a symmetric map over both orders of a pair's genes."""
        inputs = [self._net_input(features)]
        if self.swapped_order is not None:
            inputs.append(self._net_input(features[:, self.swapped_order]))
        outputs = [neural_net.forward(net, one_order) for net in nets for one_order in inputs]
        return neural_net.Output(*(np.mean(column, axis=0) for column in zip(*outputs, strict=True)))

    def _net_input(self, features: np.ndarray) -> np.ndarray:
        return np.clip(self.scaling.standardize(features), -LARGEST_FEATURE, LARGEST_FEATURE)


def _parts(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each example, which of the random parts its group is in."""
    distinct, group_of_example = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(distinct)) % PARTS)[group_of_example]


def _in_both_orders(features: np.ndarray, swapped_order: np.ndarray | None) -> np.ndarray:
    if swapped_order is None:
        return features
    return np.concatenate([features, features[:, swapped_order]])
