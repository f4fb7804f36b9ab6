_target_: genefill.solvers.knn.KNN
neighbours: 10
