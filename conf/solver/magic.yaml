_target_: genefill.solvers.baselines.magic.Magic
neighbours: 5
steps: 3
components: 100
values: sqrt
