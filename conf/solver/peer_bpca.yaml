# Bioconductor's pcaMethods: Bayesian PCA (Oba et al. 2003), with the long side as the observations, as in that paper.
_target_: genefill.solvers.wrappers.command.Command
command: [&rscript "${oc.env:GENEFILL_BIOC_RSCRIPT,Rscript}", solver/peers/bpca.R, "{input}", "{output}", "{rows_per_component}"]
options: {rows_per_component: 4}
version: [*rscript, -e, "packageVersion('pcaMethods')"]
time_limit: 3600
rows: longest
