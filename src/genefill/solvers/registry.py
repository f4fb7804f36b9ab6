"""Solvers by name, without Hydra."""

from typing import Any

from genefill.solvers.base import Solver
from genefill.support.options import build, named_config, packaged_configs

PEER = "peer_"
"""Starts the name of a config that runs another package's method through an adapter."""


def solver_configs() -> dict[str, dict[str, Any]]:
    """One for each of genefill's own solver classes, so without the peers."""
    return {name: config for name, config in packaged_configs("solver").items() if not name.startswith(PEER)}


def peer_names() -> list[str]:
    return [name for name in packaged_configs("solver") if name.startswith(PEER)]


def named_solver(name: str, /, **options: Any) -> Solver:
    """The solver of this name, with these options in place of its defaults."""
    return build("solver", named_config("solver", name) | options)
