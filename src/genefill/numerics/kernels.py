"""How alike genes are, by their profiles and by their priors."""

from typing import Any

import numpy as np
from scipy import sparse


def cosines(features: Any) -> np.ndarray:
    """Between rows, dense or sparse. An empty row is like no other."""
    products = features @ features.T
    products = np.asarray(products.toarray() if sparse.issparse(products) else products, np.float32)
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-20))
    return products / lengths / lengths[:, None]


def tempered(profiles: Any, xp: Any = np) -> Any:
    """Standardised rows with their outliers pulled in, centred and of unit length: products are correlations."""
    centred = xp.arcsinh(profiles / 3)
    centred -= centred.mean(axis=1, keepdims=True)
    return centred / xp.maximum(xp.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
