# @package scorer.separability
_target_: genefill.scoring.cells.Separability
most_cells: 1500
