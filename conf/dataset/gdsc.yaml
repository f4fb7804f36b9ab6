_target_: genefill.datasets.profiling.DrugResponses
