# @package scorer.differential
_target_: genefill.scoring.genes.Differential
types: null
most_cells: 2000
