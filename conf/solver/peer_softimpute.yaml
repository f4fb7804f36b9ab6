# R's softImpute (Hastie, Mazumder, Lee and Zadeh 2015), after biScale, with the penalty chosen on held-out entries.
_target_: genefill.solvers.wrappers.command.Command
command: [&rscript "${oc.env:GENEFILL_RSCRIPT,Rscript}", solver/peers/softimpute.R, "{input}", "{output}", "{seed}"]
version: [*rscript, -e, "packageVersion('softImpute')"]
time_limit: 3600
rows: longest
