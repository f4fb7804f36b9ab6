_target_: genefill.solvers.baselines.knn.KNN
neighbours: 10
