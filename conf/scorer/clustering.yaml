# @package scorer.clustering
_target_: genefill.scoring.clustering.Clustering
genes_per_cluster: 8
