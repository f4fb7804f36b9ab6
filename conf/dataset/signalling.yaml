# The yeast interaction map of phosphorylation (Fiedler et al. 2009): 483 genes, 13% missing.
_target_: genefill.datasets.published.InteractionMap
study: signalling
