_target_: genefill.solvers.auto.solver.Auto
networks: null
without: []
scale: auto
holes: auto
limit: null
