# MAGIC, for single-cell counts: each cell becomes the mean of where a short random walk from it ends.
_target_: genefill.solvers.baselines.magic.Magic
neighbours: 5
steps: 3
components: 100
values: sqrt
