# The default of `complete`: it chooses a scale, combines several models and gives intervals, with nothing to tune.
_target_: genefill.solvers.auto.solver.Auto
networks: null
without: []
scale: auto
holes: auto
limit: null
