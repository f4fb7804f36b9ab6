# Generated single-cell counts, with planted cell types.
_target_: genefill.datasets.synthetic_counts.SyntheticCounts
cells: 600
genes: 1000
types: 4
depth: 2.0
dispersion: 0.1
seed: 0
