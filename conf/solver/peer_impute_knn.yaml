# Bioconductor's impute.knn (Troyanskaya et al. 2001), with genes in rows. Its default is 10 neighbours.
_target_: genefill.solvers.wrappers.tuned.Tuned
solver:
  _target_: genefill.solvers.wrappers.command.Command
  command: [&rscript "${oc.env:GENEFILL_BIOC_RSCRIPT,Rscript}", solver/peers/impute_knn.R, "{input}", "{output}", "{seed}", "{k}"]
  options: {k: 10}
  version: [*rscript, -e, "packageVersion('impute')"]
  rows: genes
space:
  options.k: [5, 10, 20, 40]
