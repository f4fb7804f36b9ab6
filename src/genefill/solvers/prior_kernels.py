"""How similar genes are by their priors."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.priors import Annotations, Prior
from genefill.data.related import Related
from genefill.numerics.kernels import cosines, raised

TERM_COUNT_POWER = -0.25
"""A gene with many terms shares some with most others. As a feature, it is weighted by their number to this power."""


def prior_kernels(priors: Mapping[str, Prior | Related], labels: pd.Index) -> dict[str, np.ndarray]:
    """Two labels × labels kernels for each prior, under the names "near NAME" and "far NAME".

    `near` is the cosine between two genes' terms or partners, and `far` is that between the genes a step further
    out. Genes outside the matrix count as partners, and what is common counts for less.
    """
    kernels = {}
    for name, given in priors.items():
        prior = given.network if isinstance(given, Related) else given
        features = _term_features(prior, labels) if isinstance(prior, Annotations) else _partner_features(prior, labels)
        kernels[f"near {name}"] = cosines(features.near)
        # The far features are mostly non-zero, so a dense product is the faster one.
        kernels[f"far {name}"] = cosines(features.far.astype(np.float32).toarray())
    return kernels


def mean_of(kernels: Mapping[str, np.ndarray], distance: Literal["near", "far"], power: int = 1) -> np.ndarray:
    """The mean of the "near" or of the "far" kernels, each raised to a power entry by entry."""
    return np.mean([raised(kernel, power) for name, kernel in kernels.items() if name.startswith(distance)], axis=0)


class _Features(NamedTuple):
    """Two descriptions of each gene, with a row per label."""

    near: sparse.sparray
    far: sparse.sparray


def _term_features(annotations: Annotations, labels: pd.Index) -> _Features:
    """Near are a gene's terms, weighted by their log rarity. Far are the genes that it shares terms with."""
    # Each count is raised by one, so that none is zero.
    genes_per_term = annotations.table.sum(axis=0) + 1
    terms_per_gene = annotations.table.sum(axis=1) + 1
    terms = annotations.features(labels)
    rarity = np.log((len(annotations.genes) + 1) / genes_per_term)
    # Each side takes the root, so a shared term counts for one over its number of genes.
    root_weights = genes_per_term**-0.5
    shared_terms = (terms * root_weights) @ (annotations.table * root_weights).T
    return _Features(near=terms * rarity, far=shared_terms * terms_per_gene**TERM_COUNT_POWER)


def _partner_features(network: Prior, labels: pd.Index) -> _Features:
    """Near and far are one and two steps of a walk on the network, in which each gene is also linked to itself."""
    links = network.table / network.table.max()
    degrees = links.sum(axis=0) + 1
    with_self_links = links + sparse.eye_array(len(degrees))
    walk = sparse.csr_array(with_self_links * degrees**-0.5 * degrees[:, None] ** -0.5)
    one_step = network.matches(labels) @ walk
    return _Features(near=one_step, far=one_step @ walk)
