# NG-MC: matrix completion guided by gene networks, which can predict genes that were never measured.
_target_: genefill.solvers.ngmc.solver.NGMC
rank: null
penalty: null
optimizer: adam
learning_rate: 0.3
tolerance: 0.0001
max_steps: 3000
network_penalty: null
networks: null
shuffled: false
