# @package scorer.embedding
_target_: genefill.scoring.cells.Embedding
most_cells: 1500
