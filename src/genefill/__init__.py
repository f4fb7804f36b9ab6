"""Fill the holes in genomics matrices, and measure how well it went."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genefill.api import assess, complete, draw, fit, results, run
    from genefill.data.dataset import Dataset, Problem
    from genefill.data.fit import Fit
    from genefill.estimator import Imputer
    from genefill.support.errors import Refusal

__all__ = [
    "Dataset",
    "Fit",
    "Imputer",
    "Problem",
    "Refusal",
    "assess",
    "complete",
    "draw",
    "fit",
    "results",
    "run",
    "testing",
    "validation",
]

_MODULES = {
    "Dataset": "data.dataset",
    "Problem": "data.dataset",
    "Fit": "data.fit",
    "Imputer": "estimator",
    "Refusal": "support.errors",
    "assess": "api",
    "complete": "api",
    "draw": "api",
    "fit": "api",
    "results": "api",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `genefill --help` loads neither JAX nor MLflow."""
    if name in _MODULES:
        return getattr(import_module(f"genefill.{_MODULES[name]}"), name)
    if name in __all__:
        return import_module(f"genefill.{name}")
    raise AttributeError(f"module 'genefill' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
