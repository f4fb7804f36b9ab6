_target_: genefill.solvers.edge_ranking.Ensemble
members: 100
hub_power: 0.75
dynamic: false
