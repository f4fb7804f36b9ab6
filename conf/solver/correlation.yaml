_target_: genefill.solvers.edge_ranking.Correlation
dynamic: false
