# Yeast log2 expression ratios (Eisen et al. 1998): 2,467 genes in 79 arrays.
_target_: genefill.datasets.published.Microarrays
study: eisen
