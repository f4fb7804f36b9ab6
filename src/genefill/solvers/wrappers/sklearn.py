"""Any object with `fit_transform` as a solver."""

import warnings
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.dataset import Kind, Problem
from genefill.data.fit import Fit
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.wrappers.outside import Rows, estimate_by
from genefill.support.errors import Refusal, one_line


@dataclass(frozen=True)
class Sklearn:
    """An imputer in scikit-learn's style, which is given an array with NaN in its holes.

    Each fit uses a fresh copy of it. A `random_state` that it leaves unset gets the run's seed.

    Args:
        estimator: Any object with `fit_transform`. In YAML it is a `_target_` with its options.
        rows: What the array has in its rows: "samples", "genes", or whichever side is "longest".
        kinds: The kinds of data that it takes. In counts, the holes are zeros.

    Example:
        >>> import genefill
        >>> from sklearn.impute import SimpleImputer
        >>> table = [[1, 2, 3], [4, 5, 7], [7, 8, float("nan")]]
        >>> float(genefill.complete(table, solver="sklearn", estimator=SimpleImputer())[2, 2])
        5.0
    """

    estimator: Any
    rows: Rows = "samples"
    kinds: tuple[Kind, ...] = REAL_VALUED

    outputs = ("estimate",)

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "fit_transform"):
            raise Refusal(f"solver.estimator must have fit_transform, and {type(self.estimator).__name__} has none")

    def fit(self, problem: Problem) -> Fit:
        estimator = _seeded(deepcopy(self.estimator), problem.seed)
        name = type(estimator).__name__

        def fit_transform(given: pd.DataFrame) -> np.ndarray:
            return estimator.fit_transform(given.to_numpy(copy=True))

        with warnings.catch_warnings(record=True, action="always") as caught:
            estimate = estimate_by(fit_transform, name, problem, self.rows)
        converged = not any(warning.category.__name__ == "ConvergenceWarning" for warning in caught)
        said = [one_line(warning.message) for warning in caught if isinstance(warning.message, UserWarning)]
        return Fit(
            estimate=estimate, converged=converged, notes=tuple(f"{name}: {line}" for line in dict.fromkeys(said))
        )


def _seeded(estimator: Any, seed: int) -> Any:
    if not hasattr(estimator, "get_params"):
        return estimator
    parameters = estimator.get_params()
    unset = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
    if unset:
        estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator
