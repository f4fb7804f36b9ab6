"""Print the table of docs/results.md that sets `lp_slgn_ensemble` beside GENIE3's extra trees on DREAM4.

Run it as `python -m benchmarks.networks [TREES]`. Each score is a mean directed AUPR.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from genefill.data.dataset import Dataset, Problem
from genefill.datasets.published import Dream4
from genefill.metrics import aupr
from genefill.numerics.scaling import Scaling
from genefill.scoring.edges import gold_adjacency
from genefill.solvers.baselines.correlation import Correlation
from genefill.solvers.lp_slgn.ensemble import Ensemble
from genefill.solvers.lp_slgn.solver import LPSLGN
from genefill.solvers.regulation import sample_pairs
from tests.reference.screen import screen

TREES = 100
"""For each gene. GENIE3 has 1,000, which take ten times as long."""

PARTS = {"1 and 2": (1, 2), "3 to 5": (3, 4, 5)}
"""The ensemble was developed on the first two networks."""

SCREEN_SEEDS = (11, 12, 13)
"""The ensemble was developed on screens of other seeds."""


def extra_trees(problem: Problem, trees: int, dynamic: bool) -> np.ndarray:
    """GENIE3: an edge's weight is the target's variance that the splits on the regulator explain.

    If `dynamic`, the regulators are a step earlier. The target's own past is then one of them.
    """
    pairs = sample_pairs(problem, dynamic)
    values = Scaling.by_column(problem.values).standardize(problem.values)
    genes = np.arange(values.shape[1])
    tree = ExtraTreeRegressor(max_features="sqrt", random_state=np.random.RandomState(0))
    network = np.zeros((len(genes), len(genes)))
    # scikit-learn's checks would take longer than these small trees do.
    with config_context(skip_parameter_validation=True):
        for target in genes:
            regulators = genes if dynamic else np.delete(genes, target)
            x = values[pairs.predictor_rows][:, regulators].astype(np.float32)
            y = values[pairs.target_rows, target]
            for _ in range(trees):
                tree.fit(x, y, check_input=False)
                network[regulators, target] += tree.tree_.compute_feature_importances(normalize=False)
    return network


def score(dataset: Dataset, network: np.ndarray) -> float:
    is_true = gold_adjacency(dataset.truths["gold"], dataset.columns).toarray() > 0
    possible = ~np.eye(len(is_true), dtype=bool)
    return aupr(is_true[possible], np.abs(network[possible]))


def _networks(problem: Problem, trees: int) -> dict[str, np.ndarray]:
    in_time = problem.series is not None
    networks = {
        "correlation": Correlation(dynamic=in_time).fit(problem).network,
        "LP-SLGN": np.asarray(LPSLGN(dynamic=in_time).fit(problem).network),
        "extra trees": extra_trees(problem, trees, dynamic=False),
        "ensemble": Ensemble().fit(replace(problem, perturbed=None)).network,
    }
    if in_time:
        networks["lagged extra trees"] = extra_trees(problem, trees, dynamic=True)
    if problem.perturbed is not None:
        networks["ensemble, told"] = Ensemble().fit(problem).network
    return networks


def _datasets() -> Iterator[tuple[str, str, Dataset]]:
    """Each with the kind of its data, and the part that its network is in."""
    designs = {
        "multifactorial": Dream4,
        "time series": partial(Dream4, design="timeseries"),
        "knockouts": partial(Dream4, design="knockouts", tell_targets=True),
    }
    for design, source in designs.items():
        for part, networks in PARTS.items():
            for network in networks:
                yield design, part, source(network).load()
    for seed in SCREEN_SEEDS:
        yield "generated screen", "new", screen(genes=60, targets=36, replicates=5, controls=40, seed=seed)


def main(trees: int) -> None:
    rows = []
    for design, part, dataset in _datasets():
        scores = {name: score(dataset, network) for name, network in _networks(dataset.problem(), trees).items()}
        rows.append({"data": design, "networks": part} | scores)
    means = pd.DataFrame(rows).groupby(["data", "networks"], sort=False).mean()
    print(means.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else TREES)
