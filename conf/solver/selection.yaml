_target_: genefill.solvers.selection.solver.Selection
holes: auto
limit: null
rank: 20
scale: auto
