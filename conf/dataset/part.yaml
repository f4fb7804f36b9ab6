_target_: genefill.datasets.part.Part
original: synthetic
long_side: 1000
short_side: 100
seed: 0
