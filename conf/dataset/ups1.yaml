# Abundances of yeast proteins, with 48 human ones spiked in at nine doses (Ramus et al. 2016): 27 samples.
_target_: genefill.datasets.profiling.Abundances
study: ups1
log2: true
