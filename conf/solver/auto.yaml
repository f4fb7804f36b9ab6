_target_: genefill.solvers.auto.solver.Auto
networks: null
without: []
scale: auto
