# The yeast interaction map of the plasma membrane (Aguilar et al. 2010): 374 genes, 17% missing.
_target_: genefill.datasets.published.InteractionMap
study: plasma
