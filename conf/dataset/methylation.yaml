# DNA methylation as beta values, which are proportions (part of GSE199057): 6,064 probes in 24 samples.
_target_: genefill.datasets.profiling.Methylation
