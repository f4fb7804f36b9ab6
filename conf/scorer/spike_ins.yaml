# @package scorer.spike_ins
_target_: genefill.scoring.spike_ins.SpikeIns
