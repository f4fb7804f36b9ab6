_target_: genefill.solvers.mcimpute.McImpute
variant: nuclear
rank: null
min_reads: 3
min_cells: 3
drift: 0.3
