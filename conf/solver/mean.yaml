# The control: the grand mean plus a row effect and a column effect.
_target_: genefill.solvers.baselines.controls.Mean
