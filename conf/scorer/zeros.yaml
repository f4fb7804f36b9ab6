# @package scorer.zeros
_target_: genefill.scoring.genes.Zeros
most_cells: 2000
