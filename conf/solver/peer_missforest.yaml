# R's missForest (Stekhoven and Bühlmann 2012), at its defaults. It grows a forest for each line of the short side.
_target_: genefill.solvers.wrappers.command.Command
command: [&rscript "${oc.env:GENEFILL_RSCRIPT,Rscript}", solver/peers/missforest.R, "{input}", "{output}", "{seed}", "{trees}"]
options: {trees: 100}
version: [*rscript, -e, "packageVersion('missForest')"]
time_limit: 3600
rows: longest
