# @package scorer.printed
_target_: genefill.scoring.trust.PrintedFigure
