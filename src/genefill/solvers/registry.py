"""Solvers by name, without Hydra."""

from typing import Any

from genefill.solvers.base import Solver
from genefill.support.options import build, named_config, packaged_configs


def solver_configs() -> dict[str, dict[str, Any]]:
    return packaged_configs("solver")


def named_solver(name: str, /, **options: Any) -> Solver:
    """The solver of this name, with these options in place of its defaults."""
    return build("solver", named_config("solver", name) | options)
