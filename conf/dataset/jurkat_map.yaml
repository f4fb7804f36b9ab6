# A human CRISPRi interaction map in Jurkat cells (Horlbeck et al. 2018): 387 genes, complete.
_target_: genefill.datasets.published.InteractionMap
study: jurkat_map
