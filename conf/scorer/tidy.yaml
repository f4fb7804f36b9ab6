# @package scorer.tidy
_target_: genefill.scoring.trust.TidyError
