_target_: genefill.solvers.knn.WNN
neighbours: 50
