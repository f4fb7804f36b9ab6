_target_: genefill.solvers.magic.Magic
neighbours: 5
steps: 3
components: 100
values: sqrt
