_target_: genefill.solvers.lp_slgn.ensemble.Ensemble
members: 100
hub_power: 0.5
dynamic: null
