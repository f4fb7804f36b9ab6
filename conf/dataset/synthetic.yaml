# A generated interaction screen or map, with planted modules and networks that hint at them.
_target_: genefill.datasets.synthetic.Synthetic
genes: 250
library: 500
symmetric: false
noise: 0.5
network_recall: 0.5
network_noise: 0.5
seed: 0
