# Holes that are low: `auto` against the field's rules, and against itself when told that they are random.
hydra:
  sweeper:
    params:
      seed: range(3)
grids:
  - dataset: &all ups1,spectronaut,metabolites,gasch,esp
    missingness: censored
    missingness.softness: 0,0.1,0.3
    solver: auto
    solver.holes: auto,random
    scorer: "[printed]"
  - dataset: *all
    missingness: censored
    missingness.softness: 0,0.1,0.3
    solver: selection,min_det,half_min,downshift
    solver.logs: true
  # Holes by design must not be taken for low ones.
  - {dataset: gdsc, missingness: random, solver: auto, solver.holes: "auto,random"}
  # Real holes, with the spiked proteins as the truth.
  - {dataset: ups1, missingness: none, scorer: "[spike_ins]", solver: auto, solver.holes: "auto,random"}
  - dataset: ups1
    missingness: none
    scorer: "[spike_ins]"
    solver: selection,min_det,half_min,downshift
    solver.logs: true
