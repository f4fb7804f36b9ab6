_target_: genefill.solvers.wrappers.command.Command
command: ???
options: {}
files: []
version: []
time_limit: 3600
rows: genes
kinds: [interactions, expression]
