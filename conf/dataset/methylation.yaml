_target_: genefill.datasets.profiling.Methylation
