"""Stand-ins for the published datasets, with the same kinds, priors and truths."""

from dataclasses import dataclass, replace

from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.datasets.synthetic_expression import SyntheticModules, SyntheticNetwork


@dataclass(frozen=True)
class Tiny:
    like: str

    def load(self):
        if self.like in ("esp", "chromosome", "signalling", "plasma", "norman", "synthetic"):
            dataset = Synthetic(genes=40, symmetric=True).load()
            return replace(dataset, priors=dict.fromkeys(("ppi", "go"), dataset.priors["network"]))
        if self.like in ("gasch", "eisen", "synthetic_modules"):
            return SyntheticModules(12, 30, 2).load()
        if self.like.startswith(("dream4", "eisen", "synthetic_network")):
            dataset = SyntheticNetwork(8, 6, series=2).load()
            return replace(dataset, columns=dataset.columns[:-1].insert(5, "YBR088C"))
        return SyntheticCounts(30, 40, 2, depth=10).load()
