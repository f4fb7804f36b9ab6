"""Stand-ins for the published datasets, with the same kinds, priors and truths."""

from dataclasses import dataclass, replace

import numpy as np

from genefill.datasets.disguised import Disguised
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.datasets.synthetic_expression import SyntheticModules, SyntheticNetwork


@dataclass(frozen=True)
class Tiny:
    """A small generated dataset of the same sort as the one named `like`."""

    like: str

    def load(self):
        if self.like in ("esp", "chromosome", "signalling", "plasma", "norman", "k562", "jurkat_map", "synthetic"):
            return _interaction_map()
        if self.like == "ups1":
            return _spike_ins()
        if self.like == "disguised":
            return Disguised("synthetic_modules", "intensities", most_genes=30).load()
        if self.like in ("gasch", "eisen", "synthetic_modules", "spectronaut", "metabolites", "gdsc", "part"):
            return SyntheticModules(samples=12, genes=30, modules=2).load()
        if self.like.startswith(("dream4", "eisen", "synthetic_network")):
            return _time_series()
        return SyntheticCounts(cells=30, genes=40, types=2, depth=10).load()


def _interaction_map():
    """The experiments ask for the published maps' networks by name."""
    dataset = Synthetic(genes=40, symmetric=True).load()
    network = dataset.priors["network"]
    return replace(dataset, priors={"ppi": network, "go": network})


def _spike_ins():
    dataset = SyntheticModules(samples=12, genes=30, modules=2).load()
    doses = np.repeat([250, 500, 2500, 5000, 12500, 25000], 2)
    return replace(dataset, truths={"log2_doses": np.log2(doses), "spiked": np.arange(30) < 5})


def _time_series():
    """The experiment on Eisen's time series names the gene YBR088C."""
    dataset = SyntheticNetwork(samples=8, genes=6, series=2).load()
    return replace(dataset, columns=dataset.columns[:-1].insert(5, "YBR088C"))
