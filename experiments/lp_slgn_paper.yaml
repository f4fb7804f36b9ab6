# Bhadra et al. 2009 on Eisen's two series, and DREAM4 in place of DREAM2, whose gold standards aren't public.
defaults:
  - override /missingness: none
figures: true
grids:
  - dataset: eisen_alpha,eisen_cdc15
    solver: lp_slgn
    solver.standardize: false
    solver.positive: false,true
    solver.bound: 1,null
    solver.leave_one_out: true
    scorer: "[topology]"
    scorer.topology.gene: YBR088C  # POL30
  - dataset: dream4
    dataset.network: range(1,6)
    solver: correlation,lp_slgn,lp_slgn_ensemble
  - dataset: dream4_timeseries
    dataset.network: range(1,6)
    solver: correlation,lp_slgn,lp_slgn_ensemble
    solver.dynamic: true
