_target_: genefill.data.file.File
path: ???
kind: null
genes_in: rows
