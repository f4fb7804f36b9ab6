"""LP-SLGN's problem 4 for each gene in turn, with one warm-started HiGHS model."""

import highspy
import numpy as np
from scipy import sparse


def objectives(x, bound, genes=None):
    samples, count = x.shape
    identity = np.eye(samples)
    matrix = sparse.csr_array(np.block([[x, -x, identity, -identity], [np.ones(2 * count), np.zeros(2 * samples)]]))
    width, rows = matrix.shape[1], np.arange(samples, dtype=np.int32)
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.addVars(width, np.zeros(width), np.full(width, np.inf))
    model.changeColsCost(width, np.arange(width, dtype=np.int32), (np.arange(width) >= 2 * count) * 1.0)
    limits = np.append(np.zeros(samples), bound)
    model.addRows(samples + 1, np.zeros(samples + 1), limits, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
    found = []
    for gene in range(count) if genes is None else genes:
        own = np.array([gene, count + gene], np.int32)
        model.changeColsBounds(2, own, np.zeros(2), np.zeros(2))
        model.changeRowsBounds(samples, rows, x[:, gene].copy(), x[:, gene].copy())
        model.run()
        found.append(model.getObjectiveValue())
        model.changeColsBounds(2, own, np.zeros(2), np.full(2, np.inf))
    return np.array(found)
