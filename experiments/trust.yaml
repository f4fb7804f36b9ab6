# Every real-valued dataset in the forms in which users' data arrive, under scattered and structured holes.
# `python -m benchmarks.trust` sums up the runs.
defaults:
  - override /dataset: disguised
  - override /scorer: [tidy, printed]
  - override /solver: auto
hydra:
  sweeper:
    params:
      dataset.disguise: none,intensities,proportions,one_unit,many_units,outliers
grids:
  # Tables.
  - dataset.original: &tables eisen,gasch,ups1,spectronaut,metabolites,gdsc,methylation,dream4,dream4_timeseries
    missingness: random,replicates
    missingness.fraction: 0.15
  - {dataset.original: *tables, missingness: batches}
  # Symmetric maps, which are in one unit.
  - dataset.original: &maps esp,chromosome,signalling,plasma,norman,k562,jurkat_map
    dataset.most_genes: 300
    dataset.disguise: none,intensities,proportions,outliers
    missingness: random,submatrix
    missingness.fraction: 0.15
  # What auto must not lose to, on the tidy data.
  - dataset.original: *tables
    dataset.disguise: none
    missingness: random,replicates
    missingness.fraction: 0.15
    solver: &rivals mean,knn,soft_impute,gaussian_em,pair_gp
    scorer: "[tidy]"
  - {dataset.original: *tables, dataset.disguise: none, missingness: batches, solver: *rivals, scorer: "[tidy]"}
  - dataset.original: *maps
    dataset.most_genes: 300
    dataset.disguise: none
    missingness: random,submatrix
    missingness.fraction: 0.15
    solver: *rivals
    scorer: "[tidy]"
