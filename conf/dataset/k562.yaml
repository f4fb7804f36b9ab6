# A human CRISPRi interaction map in K562 cells (Horlbeck et al. 2018): 448 genes, complete.
_target_: genefill.datasets.published.InteractionMap
study: k562
