_target_: genefill.datasets.profiling.Abundances
study: ups1
log2: true
