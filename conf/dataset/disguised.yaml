_target_: genefill.datasets.disguised.Disguised
original: synthetic
disguise: none
most_genes: 1000
seed: 0
