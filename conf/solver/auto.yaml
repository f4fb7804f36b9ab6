_target_: genefill.solvers.auto.Auto
networks: null
without: []
