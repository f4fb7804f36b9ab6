"""LP-SLGN's problem 4 for each gene in turn, with one warm-started HiGHS model."""

import highspy
import numpy as np
from scipy import sparse


def objectives(x, bound, genes=None):
    """The least Σ|y − wᵀx| for each of the `genes` as y. ``None`` is all of them."""
    samples, gene_count = x.shape
    if genes is None:
        genes = range(gene_count)
    model = _model(x, bound)
    sample_rows = np.arange(samples, dtype=np.int32)
    optima = []
    for gene in genes:
        # The gene becomes the right-hand side, and both parts of its own weight are held at zero.
        target = x[:, gene].copy()
        own_columns = np.array([gene, gene_count + gene], np.int32)
        model.changeColsBounds(2, own_columns, np.zeros(2), np.zeros(2))
        model.changeRowsBounds(samples, sample_rows, target, target)
        model.run()
        optima.append(model.getObjectiveValue())
        model.changeColsBounds(2, own_columns, np.zeros(2), np.full(2, np.inf))
    return np.array(optima)


def _model(x, bound):
    """The variables are the positive and negative parts of the weights, and then those of the residuals."""
    samples, gene_count = x.shape
    identity = np.eye(samples)
    costs = np.concatenate([np.zeros(2 * gene_count), np.ones(2 * samples)])
    norm_row = np.concatenate([np.ones(2 * gene_count), np.zeros(2 * samples)])
    matrix = sparse.csr_array(np.block([[x, -x, identity, -identity], [norm_row]]))
    rows, variables = matrix.shape
    upper_limits = np.append(np.zeros(samples), bound)

    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.addVars(variables, np.zeros(variables), np.full(variables, np.inf))
    model.changeColsCost(variables, np.arange(variables, dtype=np.int32), costs)
    model.addRows(rows, np.zeros(rows), upper_limits, matrix.nnz, matrix.indptr, matrix.indices, matrix.data)
    return model
