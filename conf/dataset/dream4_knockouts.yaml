# A knockout of each gene in one of DREAM4's five simulated networks of 100 genes, with its gold standard.
_target_: genefill.datasets.published.Dream4
network: 1
design: knockouts
tell_targets: false
