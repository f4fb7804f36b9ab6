"""What the rest of a matrix says of each entry: the matrices that `auto` learns to combine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.kernels import cosines, tempered
from genefill.numerics.neighbours import best, graph_of
from genefill.solvers.prior_kernels import mean_of
from genefill.solvers.prior_ridge import blended, from_others

MOST_DENSE, NEIGHBOURS = 2000, 60
"""Along an axis longer than this, each line has only so many neighbours, and no regression on all others."""


@dataclass(frozen=True)
class Evidence:
    """Matrices that broadcast to the problem's shape.

    Attributes:
        estimates: How many of the first are estimates in their own right.
        sided: On a symmetric map, those that speak for an entry's row. They are read both ways round.
    """

    estimates: int
    shared: list[np.ndarray]
    sided: list[np.ndarray]

    @property
    def mirror(self) -> np.ndarray | None:
        """The order of the features when an entry is read the other way round."""
        shared, sided = np.arange(len(self.shared)), len(self.shared) + np.arange(len(self.sided))
        return np.concatenate([shared, sided + len(sided), sided]) if self.sided else None

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Entries × features."""

        def read(matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
            return matrix[rows * (matrix.shape[0] > 1), columns * (matrix.shape[1] > 1)]

        features = [read(matrix, rows, columns) for matrix in (*self.shared, *self.sided)]
        return np.stack(features + [read(matrix, columns, rows) for matrix in self.sided], axis=1, dtype=np.float32)


def from_neighbours(values: np.ndarray, estimate: np.ndarray, kernels: Mapping[str, np.ndarray]) -> list[np.ndarray]:
    """For each entry, what its column holds in the rows most like its row, and how sure that is."""
    seen = (~np.isnan(values)).astype(np.float32)
    data = np.nan_to_num(values)
    whole, count = np.where(seen > 0, data, estimate), seen.sum(axis=1, keepdims=True)
    residuals, likeness = seen * (data - estimate), _likeness(tempered(whole))
    found = [np.sqrt((np.sum(part**2, axis=1, keepdims=True) + 2) / (count + 2)) for part in (data, residuals)]
    found.append(count / seen.shape[1])
    for power, parts in ((3, (data, np.abs(data), np.tanh(data), residuals)), (8, (data, np.abs(data), residuals))):
        weights = likeness**power
        weights = weights / (weights.sum(axis=1)[:, None] + np.float32(1e-12))
        support = weights @ seen + np.float32(0.02)
        found += [support, *(weights @ part / support for part in parts)]
    if kernels:
        weights = mean_of(kernels, "near", 3)
        np.fill_diagonal(weights, 0)
        support = weights @ seen + np.float32(0.1)
        found += [np.log(support), weights @ data / support]
    return found


def _likeness(unit: np.ndarray) -> Any:
    """Positive correlations between different rows."""
    parts = []
    for block in row_blocks((len(unit), len(unit))):
        likeness = np.maximum(unit[block] @ unit.T, 0)
        np.fill_diagonal(likeness[:, block], 0)
        if len(unit) <= MOST_DENSE:
            return likeness
        parts.append(best(likeness, NEIGHBOURS))
    return graph_of(*(np.concatenate(part) for part in zip(*parts, strict=True)))


def from_regression(whole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's signs, so to speak, regressed on all other rows'; and the partial correlations between rows."""
    squashed = np.tanh(whole)
    squashed -= squashed.mean(axis=1, keepdims=True)
    spread = squashed.std(axis=1, keepdims=True) + np.float32(1e-3)
    squashed /= spread
    ridge = np.float32(0.7 * len(whole) / whole.shape[1]) * np.eye(len(whole), dtype=np.float32)
    precision = np.linalg.inv(squashed @ squashed.T / whole.shape[1] + ridge)
    own = precision.diagonal()[:, None]
    return (squashed - precision @ squashed / own) * spread, -precision / np.sqrt(own * own.T)


def from_profiles(whole: np.ndarray, links: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """On a symmetric map, how alike a pair's two genes are; and how the first's neighbours link to the second.

    Genes with one profile work together, and tend to interact positively.
    """
    unit = tempered(whole)
    r = unit @ unit.T
    np.fill_diagonal(r, 0)
    weights = np.maximum(r, 0) ** 4
    weights /= weights.sum(axis=1, keepdims=True) + np.float32(1e-12)
    return [r, cosines(r * np.abs(r)), *links], [weights @ matrix for matrix in (r, *links)]


def from_priors(
    whole: np.ndarray, measured: np.ndarray, kernels: Mapping[str, np.ndarray], direct: list[sparse.csr_array]
) -> Evidence:
    """For each entry, what is known without looking at its row. Measured rows are left out in turn."""
    known = whole[measured]
    columns = [known.mean(axis=0, keepdims=True), known.std(axis=0, keepdims=True)]
    if not kernels:
        return Evidence(1, columns, [])
    weights, variance = from_others(blended(kernels), measured)
    found = [weights @ known, *(from_others(kernel**2, measured)[0] @ known for kernel in kernels.values())]
    for links in (links[:, measured] for links in direct):
        found.append(links @ known / (links.sum(axis=1)[:, None] + 1e-9))
    estimates = len(found)
    found += [weights @ part for part in (np.tanh(known), np.abs(known), np.maximum(known, 0))]
    if whole.shape[1] <= MOST_DENSE:
        alike = _likeness(tempered(known.T)) ** 4
        found.append(found[0] @ (alike / (alike.sum(axis=1, keepdims=True) + np.float32(1e-12))).T)
    return Evidence(estimates, [*found, *columns, variance[:, None], weights @ known.std(axis=1, keepdims=True)], [])


def links_of(kernels: Mapping[str, np.ndarray], direct: list[sparse.csr_array]) -> list[np.ndarray]:
    """What the priors say of each pair of genes itself."""
    found = [
        *(kernel.copy() for kernel in kernels.values()),
        *((links + links.T).sign().astype(np.float32).toarray() for links in direct),
    ]
    for matrix in found:
        np.fill_diagonal(matrix, 0)
    return found
