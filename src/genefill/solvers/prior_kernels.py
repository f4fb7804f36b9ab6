"""How alike genes are by their priors."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.priors import Annotations, Prior
from genefill.numerics.kernels import cosines


def prior_kernels(priors: Mapping[str, Prior], labels: pd.Index) -> dict[str, np.ndarray]:
    """Two for each prior: `near` by shared terms or partners, and `far` by terms or partners a step further.

    Genes outside the matrix count as partners, and what is common counts for less.
    """
    kernels = {}
    for name, prior in priors.items():
        sizes = prior.table.sum(axis=0) + 1
        if isinstance(prior, Annotations):
            own, spread = prior.features(labels), prior.table * sizes**-0.5
            near = own * np.log((len(prior.genes) + 1) / sizes)
            far = (own * sizes**-0.5) @ spread.T * (prior.table.sum(axis=1) + 1) ** -0.25
        else:
            links = prior.table / prior.table.max()
            sizes = links.sum(axis=0) + 1
            walk = sparse.csr_array((links + sparse.eye_array(len(sizes))) * sizes**-0.5 * sizes[:, None] ** -0.5)
            near = prior.matches(labels) @ walk
            far = near @ walk
        kernels[f"near {name}"] = cosines(near)
        kernels[f"far {name}"] = cosines(far.astype(np.float32).toarray())
    return kernels


def mean_of(kernels: Mapping[str, np.ndarray], reach: str, power: int = 1) -> np.ndarray:
    """Over the `near` or the `far` kernels."""
    return np.mean([kernel**power for name, kernel in kernels.items() if name.startswith(reach)], axis=0)
