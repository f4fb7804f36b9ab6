# The yeast interaction map of the early secretory pathway (Schuldiner et al. 2005): 424 genes, 7.5% missing.
_target_: genefill.datasets.published.InteractionMap
study: esp
