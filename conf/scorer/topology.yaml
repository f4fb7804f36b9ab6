# @package scorer.topology
_target_: genefill.scoring.topology.Topology
gene: null
