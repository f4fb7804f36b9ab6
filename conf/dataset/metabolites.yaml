# Targeted metabolite abundances in 39 samples, the example of GSimp (Wei et al. 2018).
_target_: genefill.datasets.profiling.Abundances
study: metabolites
log2: true
