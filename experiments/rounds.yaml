# From 5% of each map, measure the 5% that are likeliest to be strong negatives, three times over.
missingness:
  fraction: 0.95
figures: true
hydra:
  sweeper:
    params:
      dataset: esp,chromosome,signalling,plasma,norman,k562,jurkat_map
      seed: range(2)
grids:
  - {solver: "auto,mean", scorer: "[rounds]"}
