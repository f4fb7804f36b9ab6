"""NG-MC: matrix factorisation in which neighbours in gene networks have similar factors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import numerics
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.ngmc.model import Factors, Model
from genefill.support.options import Count, NonNegative, Positive

LARGEST_RANK = 160
TUNING_TOLERANCE, TUNING_STEPS = 1e-3, 200


@dataclass(frozen=True)
class MC:
    """Matrix completion by two factors under a logistic link: `NGMC` with no network."""

    rank: Count | None = None
    penalty: Positive | None = None
    optimizer: str = "adam"
    learning_rate: Positive = 0.3
    tolerance: Positive = 1e-4
    max_steps: Count = 3000

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        with numerics():
            model = self._model(problem)
            given = {"rank": self.rank, "penalty": self.penalty, "network_penalty": self._network_penalty(problem)}
            settings: Mapping[str, Any] = given
            start, tables = model.start(self.rank or _widest(problem)), {}
            if None in given.values():
                choice = self._tune(problem, start, given)
                path = choice.path.apply(
                    lambda row: _settled(given, row) | {"rmse": row.rmse}, axis=1, result_type="expand"
                )
                settings, start, tables = (_settled(given, choice.settings), choice.fitted, {"validation": path})
            found = model.minimize(
                start, settings["penalty"], settings["network_penalty"], self.tolerance, self.max_steps
            )
            return Fit(
                estimate=model.estimate(found.state),
                history=found.history,
                converged=found.converged,
                chosen={name: settings[name] for name in given if given[name] is None},
                tables=tables | model.weight_tables(found.state),
            )

    def _model(self, problem: Problem, like: Problem | None = None) -> Model:
        return Model(problem, like or problem, self.optimizer, self.learning_rate, getattr(self, "shuffled", False))

    def _network_penalty(self, problem: Problem) -> float | None:
        return 0.0

    def _tune(self, problem: Problem, start: Factors, given: Mapping[str, Any]) -> validation.Choice:
        # Held-out genes say less than scattered entries do, so more are needed.
        whole_genes = bool(problem.priors) and sum(validation.empty_shares(problem)) > 0.1
        training, holdout = validation.hold_out(
            problem, 0.15 if whole_genes else 0.05, whole_genes=None if whole_genes else False
        )
        model = self._model(training, problem)

        def fit(point: Mapping[str, float], best: Factors | None) -> Factors:
            settings = _settled(given, point)
            factors = best.truncated(settings["rank"]) if best else start
            penalties = settings["penalty"], settings["network_penalty"]
            return model.minimize(factors, *penalties, TUNING_TOLERANCE, TUNING_STEPS).state

        point = {"strength": model.noise_penalty, "ratio": 1.0, "rank": start.rank}
        moves = {"strength": ("penalty", 1.3), "ratio": ("network_penalty", 3.0), "rank": ("rank", 0.5)}
        factors = {axis: factor for axis, (name, factor) in moves.items() if given[name] is None}
        predict = lambda fitted: holdout.predicted(model.estimate(fitted))  # noqa: E731
        return validation.search(fit, point, factors, holdout, predict=predict, limits={"rank": (1, start.rank)})


@dataclass(frozen=True)
class NGMC(MC):
    """Network-guided matrix completion.

    With G the data scaled to [0, 1] and g(x) = 1/(1 + e^(−x/2)), minimises::

        ½‖P(G − g(B + FHᵀ))‖² + ½·penalty·(‖F‖² + ‖H‖²) + ½·network_penalty·Σᵢ‖Fᵢ − Σₚ Wᵢₚ Σⱼ Pᵢⱼ Fⱼ‖²

    where each network P has rows that sum to 1, and the weights W are learnt if there are several.

    Args:
        rank, penalty, network_penalty: The paper's k, λ_F = λ_H and λ_P. ``None`` chooses on held-out entries.
        networks: The names of the priors to use. ``None`` is all of them.
        shuffled: Give each gene another's neighbours: the control for what a network adds.
        optimizer: The name of a first-order optimiser in optax.
        tolerance: On the objective's relative fall over ten steps.

    Example:
        >>> import genefill, pandas as pd
        >>> scores = pd.DataFrame({"a": [1, 5, 9, 2], "b": [9, 5, 1, 8], "c": [float("nan")] * 4})
        >>> edges = pd.DataFrame([("a", "c")])
        >>> settings = {"rank": 1, "penalty": 0.001, "network_penalty": 0.1}
        >>> filled = genefill.complete(scores, solver="ngmc", networks={"ppi": edges}, **settings)
        >>> bool(filled.c.corr(filled.a) > 0.9)
        True

    Reference: Žitnik and Zupan, J Comput Biol 22, 2015, equation 5.
    Unlike the paper, B is an intercept; a gene's weights are shares that sum to 1; a gene with no neighbour is exempt
    from the network term; on a screen H is guided too; and a gene with no measurement is predicted from F alone.
    """

    network_penalty: NonNegative | None = None
    networks: tuple[str, ...] | None = None
    shuffled: bool = False

    priors = ("networks",)

    def _network_penalty(self, problem: Problem) -> float | None:
        return self.network_penalty if problem.priors else 0.0


def _widest(problem: Problem) -> int:
    return int(np.clip(min(problem.shape) // 2, 1, LARGEST_RANK))


def _settled(given: Mapping[str, Any], point: Mapping[str, float]) -> dict[str, Any]:
    """The settings at a point of the search.

    The network term shrinks factors too, so the search holds the overall `strength` of both penalties apart
    from their `ratio`.
    """
    ratio = point["ratio"] if given["network_penalty"] is None else 0.0
    penalty = given["penalty"] or point["strength"] / (1 + ratio) ** 0.4
    network_penalty = ratio * penalty if given["network_penalty"] is None else given["network_penalty"]
    return {"penalty": float(penalty), "network_penalty": float(network_penalty), "rank": int(point["rank"])}
