_target_: genefill.solvers.count_model.CountModel
components: 40
neighbours: 20
