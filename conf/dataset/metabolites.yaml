_target_: genefill.datasets.profiling.Abundances
study: metabolites
log2: true
