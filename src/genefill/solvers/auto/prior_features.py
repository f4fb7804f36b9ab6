"""What is known of a row that has no values: the other rows, weighted by what the priors say of their genes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.dataset import Problem
from genefill.numerics.kernels import raised
from genefill.solvers.auto.features import Features, Matrices
from genefill.solvers.auto.profile_features import PROFILE_POWER, positive_correlations, prior_links, summing_to_one
from genefill.solvers.auto.related import Smoothed, without_related
from genefill.solvers.auto.related_features import related_features
from genefill.solvers.prior_kernels import prior_kernels
from genefill.solvers.prior_ridge import blended, leave_one_out_weights


@dataclass(frozen=True, eq=False)
class RowPriors:
    """What the priors say of the rows' genes, as rows × rows matrices by name.

    Attributes:
        kernels: How alike two genes are.
        networks: Each prior's own links.
        pair_features: Only on a symmetric map, where an entry is a pair of those genes: what is known of the pair.
        related: The related matrices, turned so that their rows are these.
    """

    kernels: Matrices
    networks: dict[str, sparse.csr_array]
    pair_features: Matrices
    related: Mapping[str, Smoothed]

    @classmethod
    def of(cls, problem: Problem, genes: pd.Index | None, related: Mapping[str, Smoothed]) -> Self:
        """`genes` is None if the rows are samples, of which only a related matrix can know anything."""
        problem = without_related(problem)
        if genes is None:
            return cls({}, {}, {}, related)
        kernels = prior_kernels(problem.priors, genes)
        networks = {name: prior.among(genes) for name, prior in problem.priors.items()}
        return cls(kernels, networks, prior_links(kernels, networks) if problem.symmetric else {}, related)


def prior_features(
    filled: np.ndarray, sources: np.ndarray, targets: np.ndarray, columns: np.ndarray, priors: RowPriors
) -> Features:
    """The features of ``filled[targets][:, columns]``, which are computed from the `sources` rows alone.

    `sources`, `targets` and `columns` are masks, and no row is both a source and a target.
    """
    features = _from_networks(filled, sources, targets, columns, priors)
    for name, smoothed in priors.related.items():
        more = related_features(filled, sources, targets, columns, smoothed)
        features.estimates.update({f"{name}: {what}": matrix for what, matrix in more.estimates.items()})
        features.of_entry.update({f"{name}: {what}": matrix for what, matrix in more.of_entry.items()})
    return features


def _from_networks(
    filled: np.ndarray, sources: np.ndarray, targets: np.ndarray, columns: np.ndarray, priors: RowPriors
) -> Features:
    known = filled[np.ix_(sources, columns)]
    mean = {"column mean": known.mean(axis=0, keepdims=True)}
    spread = {"column spread": known.std(axis=0, keepdims=True)}
    if not priors.kernels:
        return Features(mean, spread)

    # Only the targets' weights are read. They are no sources, so theirs are those of plain kernel ridge regression.
    weights, variance = leave_one_out_weights(blended(priors.kernels), sources)
    weights = weights[targets]
    ridge = weights @ known
    estimates = {"ridge on all priors": ridge}
    for name, kernel in priors.kernels.items():
        kernel_weights, _ = leave_one_out_weights(kernel**2, sources)
        estimates[f"ridge on {name}"] = kernel_weights[targets] @ known
    for name, network in priors.networks.items():
        estimates[f"partners in {name}"] = summing_to_one(network[targets][:, sources]) @ known

    similar_columns = summing_to_one(raised(positive_correlations(known.T), PROFILE_POWER))
    others = {
        "ridge of squashed values": weights @ np.tanh(known),
        "ridge of sizes": weights @ np.abs(known),
        "ridge of positive parts": weights @ np.maximum(known, 0),
        "ridge in similar columns": ridge @ similar_columns.T,
        **mean,
        **spread,
        "ridge variance": variance[targets, None],
        "ridge of row spreads": weights @ known.std(axis=1, keepdims=True),
    }
    for name, of_pairs in priors.pair_features.items():
        others[name] = of_pairs[np.ix_(targets, columns)]
    return Features(estimates, others)
