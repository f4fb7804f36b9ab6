_target_: genefill.solvers.baselines.knn.WNN
neighbours: 50
