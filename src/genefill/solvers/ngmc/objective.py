"""NG-MC's objective, the paper's equation 5, and the arrays that it is a function of."""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from genefill.numerics.products import times


class Parameters(NamedTuple):
    """What is learnt.

    Attributes:
        row_factor, column_factor: The paper's F and H, each with a row per gene and a column per dimension.
        row_weights, column_weights: The paper's W for each axis, genes × networks.
    """

    row_factor: Any
    column_factor: Any
    row_weights: Any
    column_weights: Any

    @property
    def rank(self) -> int:
        return self.row_factor.shape[1]

    def truncated(self, rank: int) -> Self:
        """The same parameters with all but the strongest `rank` directions at zero.

        A direction at zero has no gradient, so it stays there. The shapes don't change, so nothing is compiled anew.
        """
        row_factor = np.asarray(self.row_factor)
        column_factor = np.asarray(self.column_factor)
        if rank >= np.count_nonzero(row_factor.any(axis=0)):
            return self
        gram = row_factor.T @ row_factor + column_factor.T @ column_factor
        strongest_first = np.linalg.eigh(gram).eigenvectors[:, ::-1]
        rotation = np.where(np.arange(self.rank) < rank, strongest_first, 0)
        return self._replace(row_factor=row_factor @ rotation, column_factor=column_factor @ rotation)


class Guide(NamedTuple):
    """The networks that guide the factor of one axis.

    Attributes:
        networks: The paper's matrices P, with rows that sum to 1, in the form that `times` takes.
        has_neighbour: A column that says which genes have a link in any network.
        even_weights: Genes × networks. Each gene's equal shares among the networks in which it has a link.
        learns_weights: A column that says which genes' weights are learnt. The others keep their even weights.
    """

    networks: tuple[Any, ...]
    has_neighbour: Any
    even_weights: Any
    learns_weights: Any


NO_GUIDE = Guide(
    networks=(),
    has_neighbour=np.zeros(0, bool),
    even_weights=np.zeros(0, np.float32),
    learns_weights=np.zeros(0, bool),
)
"""For an axis that has no network."""


class Data(NamedTuple):
    """What stays fixed during a fit: G scaled to [0, 1] with NaN in its holes, the intercept B, and the networks."""

    scaled: Any
    intercept: Any
    row_guide: Guide
    column_guide: Guide


def objective(parameters: Parameters, data: Data, penalty: Any, network_penalty: Any) -> jax.Array:
    holes = jnp.isnan(data.scaled)
    predicted = jax.nn.sigmoid((data.intercept + parameters.row_factor @ parameters.column_factor.T) / 2)
    # The holes are zeroed before the subtraction as well as after it, so that no NaN can reach the gradient.
    observed = jnp.where(holes, 0, data.scaled)
    total = jnp.sum(jnp.where(holes, 0, observed - predicted) ** 2)
    for factor, weights, guide in (
        (parameters.row_factor, parameters.row_weights, data.row_guide),
        (parameters.column_factor, parameters.column_weights, data.column_guide),
    ):
        total += penalty * jnp.sum(factor**2)
        if guide.networks:
            total += network_penalty * _distance_from_neighbours(factor, weights, guide)
    return total / 2


def _distance_from_neighbours(factor: jax.Array, learnt_weights: jax.Array, guide: Guide) -> jax.Array:
    """Σᵢ‖Fᵢ − Σₚ Wᵢₚ Σⱼ Pᵢⱼ Fⱼ‖², over the genes that have a neighbour."""
    weights = jnp.where(guide.learns_weights, learnt_weights, guide.even_weights)
    neighbours_mean = sum(weights[:, [p]] * times(network, factor) for p, network in enumerate(guide.networks))
    return jnp.sum(jnp.where(guide.has_neighbour, (factor - neighbours_mean) ** 2, 0))
