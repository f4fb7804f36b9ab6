_target_: genefill.datasets.profiling.Abundances
study: spectronaut
log2: true
