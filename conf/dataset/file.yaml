# Your own matrix, in any format that `genefill complete` reads, with your priors and truths.
_target_: genefill.io.file.File
path: ???
kind: null
genes_in: null
layer: null
networks: null
binding: null
labels: null
gold: null
time: null
