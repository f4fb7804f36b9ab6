# Yeast log2 expression ratios under stress (Gasch et al. 2000): 6,152 genes in 173 arrays, with binding data.
_target_: genefill.datasets.published.Microarrays
study: gasch
