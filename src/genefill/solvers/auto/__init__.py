"""The default solver: several models, combined by a small neural network that learns on held-out entries.

Read the files in this order:

- solver.py has the steps of a fit.
- batches.py splits a matrix whose batches are never measured together. measured.py then fits each part.
- centring.py standardises each fold, and members.py fits the models whose estimates are combined.
- features.py holds what the neural net is told of each entry, and profile_features.py computes it.
- stack.py blends the members and corrects the blend with neural_net.py. calibration.py makes its intervals cover 90%.
- unmeasured.py fills the rows and columns that have no observed value, from what prior_features.py computes.

A *line* is a row or a column, and its values are its *profile*. A *member* is one of the combined models.
A *map* is a matrix of scores between pairs of genes. A *prior* is outside knowledge of genes, either a gene network
or annotations, and a *kernel* says how alike each two genes are.
"""
