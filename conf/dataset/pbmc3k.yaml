# Single-cell counts of 2,700 blood cells from 10x Genomics, typed by Seurat's clusters.
_target_: genefill.datasets.published.SingleCells
study: pbmc3k
