"""Stacking: turn an entry's features into an estimate and a calibrated 90% interval.

    estimate = blend + trust × correction
    half-width = calibrated factor × size^0.6 × lopsidedness^0.25

The blend is a nonnegative combination of the members' estimates, and the correction is the neural nets' mean
prediction of what the blend misses. They also predict the two half-widths: their geometric mean is the size, and each
one's ratio to that is its lopsidedness. Each net is kept from a part of the examples. Its outputs on those set the
trust, between 0 and 1, and the factor.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import jax
import numpy as np
from scipy.optimize import nnls

from genefill.data.blocks import row_blocks
from genefill.numerics.iteration import numerics
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto import neural_net
from genefill.solvers.auto.calibration import Calibration, Prediction
from genefill.solvers.auto.features import Features
from genefill.support.progress import progress

FEWEST_NETS = 3
MOST_NETS = 6
"""The examples' groups are split into a part for each net, which is trained on all the other parts."""
BATCHES_FOR_ALL_NETS = 8000
"""The nets share this much training. Few examples make one net unsteady, and they make six cheap."""
NETS_AT_ONCE = 3
BLOCKS_AT_ONCE = 2
"""A net this small can't keep more than one core busy, in training or in predicting."""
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


class _Unseen(NamedTuple):
    """Examples, each with its blend, its part, and the output of the net that was kept from that part."""

    blend: np.ndarray
    output: neural_net.Output
    truth: np.ndarray
    groups: np.ndarray
    is_like_holes: np.ndarray
    parts: np.ndarray

    def part(self, kept: np.ndarray) -> _Unseen:
        return jax.tree.map(lambda column: column[kept], self)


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
        unseen: What they made of the examples that they were kept from.
    """

    feature_names: list[str]
    swapped_order: np.ndarray | None
    blend_weights: np.ndarray
    scaling: Scaling
    residual_size: float
    nets: tuple[neural_net.Weights, ...] = ()
    trust: float = 1.0
    calibration: Calibration = field(default_factory=Calibration)
    unseen: _Unseen | None = None

    @classmethod
    def fitted(cls, examples: Examples, layout: Features, rng: np.random.Generator) -> Self:
        """`layout` tells which columns the examples have. With a single group, it is trained and calibrated on."""
        stack = cls._blended(examples, layout)
        parts = _parts(examples.groups, stack._nets_affordable(examples), rng)
        nets = stack._train_nets(examples, parts, rng)
        output = neural_net.Output(np.empty(len(parts), np.float32), np.empty((len(parts), 2), np.float32))

        def predict_left_out(part: int) -> None:
            is_left_out = parts == part
            of_part = stack._output_of([nets[part]], examples.features[is_left_out])
            for column, values in zip(output, of_part, strict=True):
                column[is_left_out] = values

        with ThreadPoolExecutor(NETS_AT_ONCE) as pool:
            list(pool.map(predict_left_out, range(len(nets))))
        unseen = _Unseen(
            stack._blend(examples.features), output, examples.truth, examples.groups, examples.is_like_holes, parts
        )
        return replace(stack, nets=nets, unseen=unseen)._calibrated(unseen)

    @classmethod
    def _blended(cls, examples: Examples, layout: Features) -> Self:
        """A stack with its blend and its scalings, and no net yet."""
        estimates = examples.features[:, : len(layout.estimates)]
        blend_weights = nnls(estimates.astype(float), examples.truth)[0].astype(np.float32)
        residual_size = float(np.sqrt(np.mean((examples.truth - estimates @ blend_weights) ** 2))) or LEAST_RESIDUAL
        mean = examples.features.mean(axis=0, dtype=float)
        deviations = examples.features - mean.astype(np.float32)
        variance = np.einsum("ij,ij->j", deviations, deviations, dtype=float) / len(deviations)
        if layout.swapped_order is not None:  # over both orders of each pair
            swapped_mean = mean[layout.swapped_order]
            variance = (variance + variance[layout.swapped_order]) / 2 + ((mean - swapped_mean) / 2) ** 2
            mean = (mean + swapped_mean) / 2
        spread = np.sqrt(variance)
        spread[spread <= LEAST_SPREAD] = np.inf
        scaling = Scaling(mean.astype(np.float32), spread.astype(np.float32))
        return cls(layout.names, layout.swapped_order, blend_weights, scaling, residual_size)

    def _nets_affordable(self, examples: Examples) -> int:
        orders = 1 if self.swapped_order is None else 2
        affordable = BATCHES_FOR_ALL_NETS // neural_net.batches_for(orders * len(examples.truth))
        return min(max(affordable, FEWEST_NETS), MOST_NETS)

    def _train_nets(
        self, examples: Examples, parts: np.ndarray, rng: np.random.Generator
    ) -> tuple[neural_net.Weights, ...]:
        features = _in_both_orders(self._net_input(examples.features), self.swapped_order)
        residuals = ((examples.truth - self._blend(examples.features)) / self.residual_size).astype(np.float32)
        if self.swapped_order is not None:
            residuals = np.tile(residuals, 2)
            parts = np.tile(parts, 2)
        count = parts.max() + 1
        lessons = []
        for part in range(count):
            is_taught = (parts != part) | (count == 1)
            lessons.append(
                neural_net.Lesson.drawn(features[is_taught], residuals[is_taught], BATCHES_FOR_ALL_NETS // count, rng)
            )

        def train(lesson: neural_net.Lesson) -> neural_net.Weights:
            with numerics():  # JAX's settings hold for one thread
                return neural_net.train(lesson)

        with ThreadPoolExecutor(NETS_AT_ONCE) as pool:
            return tuple(progress(pool.map(train, lessons), "training", count))

    def cross_validated(self) -> Prediction:
        """Each example as its own part's net predicts it, with the trust and the calibration of the other parts."""
        assert self.unseen is not None
        prediction = Prediction(*np.empty((3, len(self.unseen.parts))))
        for part in range(len(self.nets)):
            is_in_part = self.unseen.parts == part
            own = self.unseen.part(is_in_part)
            of_part = self._calibrated(self.unseen.part(~is_in_part))._prediction(own.blend, own.output)
            for column, values in zip(prediction, of_part, strict=True):
                column[is_in_part] = values
        return prediction

    def _calibrated(self, examples: _Unseen) -> Self:
        """The trust is the least-squares slope of what the blend misses on the nets' correction."""
        blend, output = examples.blend, examples.output
        correction = self.residual_size * output.residual
        slope = correction @ (examples.truth - blend) / (correction @ correction + TINY)
        stack = replace(self, trust=float(np.clip(slope, 0, 1)), calibration=Calibration())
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

        def predict_block(block: slice) -> None:
            rows, columns = wanted[block].nonzero()
            rows += block.start
            table = features.at(rows, columns)
            prediction = self._prediction(self._blend(table), self._output_of(self.nets, table))
            for matrix, entries in zip(matrices, prediction, strict=True):
                matrix[rows, columns] = entries

        blocks = list(row_blocks(wanted.shape, ENTRIES_PER_BLOCK))
        with ThreadPoolExecutor(BLOCKS_AT_ONCE) as pool:
            list(progress(pool.map(predict_block, blocks), "predicting", len(blocks)))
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
            inputs.append(inputs[0].take(self.swapped_order, axis=1))
        outputs = [neural_net.forward(net, one_order) for net in nets for one_order in inputs]
        return neural_net.Output(*(np.mean(column, axis=0) for column in zip(*outputs, strict=True)))

    def _net_input(self, features: np.ndarray) -> np.ndarray:
        return np.clip(self.scaling.standardize(features), -LARGEST_FEATURE, LARGEST_FEATURE)


def _parts(groups: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """For each example, which of the random parts its group is in."""
    distinct, group_of_example = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(distinct)) % count)[group_of_example]


def _in_both_orders(features: np.ndarray, swapped_order: np.ndarray | None) -> np.ndarray:
    if swapped_order is None:
        return features
    return np.concatenate([features, features.take(swapped_order, axis=1)])
