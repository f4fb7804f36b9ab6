# @package scorer.dispersion
_target_: genefill.scoring.genes.Dispersion
most_cells: 2000
