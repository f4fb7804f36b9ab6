# A human CRISPRa interaction map (Norman et al. 2019): 112 genes, complete.
_target_: genefill.datasets.published.InteractionMap
study: norman
