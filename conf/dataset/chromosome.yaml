# The yeast interaction map of chromosome biology (Collins et al. 2007): 754 alleles, 34% missing.
_target_: genefill.datasets.published.InteractionMap
study: chromosome
