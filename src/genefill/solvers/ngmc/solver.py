"""NG-MC: matrix factorisation in which neighbours in gene networks have similar factors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.dataset import Lines, Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout
from genefill.numerics.iteration import numerics
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.ngmc.model import Model, Settings, cut_off
from genefill.solvers.ngmc.objective import Parameters
from genefill.solvers.wrappers.log_counts import fit_on_log_counts
from genefill.support.options import Count, NonNegative, Positive

LARGEST_RANK = 160
"""The search for a rank starts no higher than this, since the cost of an update grows with the rank."""
TUNING_TOLERANCE = 1e-3
"""Looser than the final fit's, since a fit of the search has only to be compared with the others."""
TUNING_UPDATES = 200
"""The most updates in a fit of the search. Each starts from the best so far, and so needs few."""
STRENGTH_FACTOR = 1.3
"""One move of the search in the penalties' overall strength. It is small, as the first guess follows the data."""
RATIO_FACTOR = 3.0
"""One move in the network penalty's ratio to the other. It is large, as nothing tells a network's worth beforehand."""
RANK_FACTOR = 0.5
"""One move in the rank. A fit can be truncated but not widened, so the search goes down from the largest."""
RATIO_EXPONENT = 0.4
"""The penalty is the strength over (1 + ratio) to this power: the network term does a part of the shrinking."""
WHOLE_GENES_ABOVE = 0.1
"""Where more than this share of the holes lie in unmeasured genes, the networks are tuned on held-out genes too."""
HELD_OUT_GENES = 0.15
"""The share of the entries that is held out then. Whole genes say less than scattered entries, so more are needed."""


class _Given(NamedTuple):
    """The settings as the user gave them. Those that are ``None`` are to be chosen."""

    rank: int | None
    penalty: float | None
    network_penalty: float | None

    def to_choose(self) -> list[str]:
        return [name for name, value in self._asdict().items() if value is None]

    def search_factors(self) -> dict[str, float]:
        """The coordinates that the search moves along, and by what factor.

        The network term shrinks the factors too, so the two penalties aren't searched as they are. The coordinates
        are their overall `strength`, their `ratio`, and the `rank`.
        """
        factors = {}
        if self.penalty is None:
            factors["strength"] = STRENGTH_FACTOR
        if self.network_penalty is None:
            factors["ratio"] = RATIO_FACTOR
        if self.rank is None:
            factors["rank"] = RANK_FACTOR
        return factors

    def settings_at(self, point: Mapping[str, float]) -> Settings:
        """The settings at a point of the search."""
        if self.network_penalty is None:
            penalty = self.penalty or point["strength"] / (1 + point["ratio"]) ** RATIO_EXPONENT
            network_penalty = point["ratio"] * penalty
        else:
            penalty = self.penalty or point["strength"]
            network_penalty = self.network_penalty
        return Settings(float(penalty), float(network_penalty), int(point["rank"]))


@dataclass(frozen=True)
class MC:
    """Matrix completion by two factors under a logistic link: `NGMC` with no network.

    With G the data scaled to [0, 1], g(x) = 1/(1 + e^(−x/2)), and Ω keeping the observed entries, it minimises::

        ½‖Ω(G − g(B + FHᵀ))‖² + ½·penalty·(‖F‖² + ‖H‖²)

    over F and H, which have `rank` columns. On counts, the data are their normalised logarithms, with zeros as holes.

    Args:
        rank: The number of factors, the paper's k. ``None`` chooses it on held-out entries.
        penalty: The penalty on the factors' size, the paper's λ_F = λ_H. ``None`` chooses it on held-out entries.
        optimizer: The name of a first-order optimiser in optax, such as "adam" or "sgd".
        learning_rate: The first step size, which is halved whenever the objective rises. It is relative to the
            size of the factors' entries, except with "sgd".
        tolerance: Stop once the objective's relative change over ten updates is within this.
        max_steps: The most updates in the final fit.

    Example:
        >>> import genefill
        >>> table = [[1, 9, 1], [5, 5, 5], [9, 1, float("nan")], [8, 2, 8], [2, 8, 2]]
        >>> bool(genefill.complete(table, solver="mc", rank=1, penalty=0.001)[2, 2] > 8)
        True

    Reference: Žitnik and Zupan, J Comput Biol 22, 2015.

    Unlike the paper, the link has an intercept B, which the data's mean sets, and the default optimiser is Adam.
    """

    rank: Count | None = None
    penalty: Positive | None = None
    optimizer: str = "adam"
    learning_rate: Positive = 0.3
    tolerance: Positive = 1e-4
    max_steps: Count = 3000

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return fit_on_log_counts(self.fit, problem)
        given = self._given(problem)
        with numerics():
            model = self._model(problem, scaled_like=problem)
            start = model.random_start(self.rank or _largest_rank(problem))
            if given.rank is None or given.penalty is None or given.network_penalty is None:
                choice = self._tune(problem, start, given)
                settings = given.settings_at(choice.settings)
                start = choice.fitted
                tuning = _tuning_table(given, choice.path)
            else:
                settings = Settings(given.penalty, given.network_penalty, given.rank)
                tuning = None
            result = model.minimize(start, settings, self.tolerance, self.max_steps)
            return Fit(
                estimate=model.estimate(result.state),
                history=result.history,
                converged=result.converged,
                chosen={name: getattr(settings, name) for name in given.to_choose()},
                tuning=tuning,
                tables=model.weight_tables(result.state),
            )

    def _given(self, problem: Problem) -> _Given:
        return _Given(self.rank, self.penalty, network_penalty=0.0)

    def _shuffles_networks(self) -> bool:
        return False

    def _model(self, problem: Problem, scaled_like: Problem) -> Model:
        return Model(
            problem,
            scaled_like,
            optimizer=self.optimizer,
            learning_rate=self.learning_rate,
            shuffled=self._shuffles_networks(),
        )

    def _tune(self, problem: Problem, start: Parameters, given: _Given) -> validation.Choice:
        training, holdout = _hold_out(problem)
        model = self._model(training, scaled_like=problem)

        def fit_at(point: Mapping[str, float], best_so_far: Parameters | None) -> Parameters:
            settings = given.settings_at(point)
            warm_start = start if best_so_far is None else best_so_far.truncated(settings.rank)
            return model.minimize(warm_start, settings, TUNING_TOLERANCE, TUNING_UPDATES).state

        def predict(parameters: Parameters) -> np.ndarray:
            return holdout.predicted(model.estimate(parameters))

        first_point = {"strength": model.first_penalty, "ratio": 1.0, "rank": start.rank}
        limits = {"rank": (1, start.rank)}
        return validation.search(fit_at, first_point, given.search_factors(), holdout, predict=predict, limits=limits)


@dataclass(frozen=True)
class NGMC(MC):
    """Network-guided matrix completion.

    With G the data scaled to [0, 1], g(x) = 1/(1 + e^(−x/2)), and Ω keeping the observed entries, it minimises::

        ½‖Ω(G − g(B + FHᵀ))‖² + ½·penalty·(‖F‖² + ‖H‖²) + ½·network_penalty·Σᵢ‖Fᵢ − Σₚ Wᵢₚ Σⱼ Pᵢⱼ Fⱼ‖²

    over F and H, which have `rank` columns. Each of the `networks` is a matrix P whose rows sum to 1. If there are
    several, each gene's weights W for them are learnt too.

    Args:
        rank: The number of factors, the paper's k. ``None`` chooses it on held-out entries.
        penalty: The penalty on the factors' size, the paper's λ_F = λ_H. ``None`` chooses it on held-out entries.
        optimizer: The name of a first-order optimiser in optax, such as "adam" or "sgd".
        learning_rate: The first step size, which is halved whenever the objective rises. It is relative to the
            size of the factors' entries, except with "sgd".
        tolerance: Stop once the objective's relative change over ten updates is within this.
        max_steps: The most updates in the final fit.
        network_penalty: The weight of the network term, the paper's λ_P. ``None`` chooses it on held-out entries.
        networks: The names of the priors to use. ``None`` is all of them.
        shuffled: Give each gene another's neighbours. This is the control for what a network adds.

    Example:
        >>> import genefill, pandas as pd
        >>> scores = pd.DataFrame({"a": [1, 5, 9, 2], "b": [9, 5, 1, 8], "c": [float("nan")] * 4})
        >>> edges = pd.DataFrame([("a", "c")])
        >>> settings = {"rank": 1, "penalty": 0.001, "network_penalty": 0.1}
        >>> filled = genefill.complete(scores, solver="ngmc", networks={"ppi": edges}, **settings)
        >>> bool(filled.c.corr(filled.a) > 0.9)
        True

    Reference: Žitnik and Zupan, J Comput Biol 22, 2015, equation 5.

    Unlike the paper:
        - The link has an intercept B, which the data's mean sets, and the default optimiser is Adam.
        - A gene's weights are shares that sum to 1.
        - A gene with no neighbour is exempt from the network term.
        - On a screen H is guided too, and on expression and counts H alone.
        - On a symmetric map, a gene with no measurement is predicted from F alone.
    """

    network_penalty: NonNegative | None = None
    networks: tuple[str, ...] | None = None
    shuffled: bool = False

    priors = ("networks",)
    uses_priors_on_counts = True

    def uninformed(self, problem: Problem) -> Lines:
        """Only links among the matrix's own genes guide the factors."""
        if self.network_penalty == 0:
            problem = replace(problem, priors={})
        return cut_off(problem, self.shuffled)

    def _given(self, problem: Problem) -> _Given:
        if not problem.priors:
            return super()._given(problem)
        return _Given(self.rank, self.penalty, self.network_penalty)

    def _shuffles_networks(self) -> bool:
        return self.shuffled


def _largest_rank(problem: Problem) -> int:
    return int(np.clip(min(problem.shape) // 2, 1, LARGEST_RANK))


def _hold_out(problem: Problem) -> tuple[Problem, Holdout]:
    """Whole genes are held out only where there are such genes to predict, and networks to predict them from."""
    if problem.priors and sum(validation.empty_shares(problem)) > WHOLE_GENES_ABOVE:
        return validation.hold_out(problem, HELD_OUT_GENES)
    return validation.hold_out(problem, whole_genes=False)


def _tuning_table(given: _Given, path: pd.DataFrame) -> pd.DataFrame:
    """The search's path, with the solver's options in place of the search's coordinates."""
    settings = [given.settings_at(point) for _, point in path.iterrows()]
    return pd.DataFrame(settings, dtype=float).assign(rmse=path["rmse"])
