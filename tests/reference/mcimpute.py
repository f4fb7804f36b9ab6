"""McImpute's nuclear variant as the paper states it: float64, and a full SVD at every step."""

import numpy as np


def logged(counts):
    kept = (counts >= 3).sum(axis=0) >= 3
    sizes = counts[:, kept].sum(axis=1, keepdims=True, dtype=float)
    factors = sizes / np.median(sizes)
    return np.log2(1 + counts[:, kept] / factors), kept, factors


def nuclear(y):
    """LAPACK is faster on a tall matrix, so a wide one is transposed."""
    if y.shape[0] < y.shape[1]:
        return nuclear(np.ascontiguousarray(y.T)).T
    seen, x = y > 0, np.zeros_like(y)
    first = penalty = 0.7 * y.max()
    objective = np.linalg.norm(y)
    while penalty > 1e-4 * first:
        for _ in range(20):
            u, s, vt = np.linalg.svd(x + seen * (y - x) / 1.1, full_matrices=False)
            x = np.maximum((u * np.maximum(s - penalty / 2.2, 0)) @ vt, 0)
            before, objective = objective, np.linalg.norm(seen * (y - x)) + penalty * x.sum()
            if abs(objective - before) < 1e-4 * (objective + before):
                break
        penalty *= 0.7
    return x
