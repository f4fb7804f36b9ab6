# Part of another dataset in a form in which users' data arrive: raw intensities, mixed units or with outliers.
_target_: genefill.datasets.disguised.Disguised
original: synthetic
disguise: none
most_genes: 1000
seed: 0
