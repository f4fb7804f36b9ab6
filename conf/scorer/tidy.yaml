# @package scorer.tidy
# For `dataset=disguised`: the error in the original's units, whatever the disguise was.
_target_: genefill.scoring.trust.TidyError
