# @package scorer.rounds
_target_: genefill.scoring.rounds.Rounds
rounds: 3
batch: 0.05
sign: negative
threshold: null
