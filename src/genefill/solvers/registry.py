"""The packaged solvers by name, read from their YAML files without Hydra."""

from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from genefill.solvers.base import Solver
from genefill.support.errors import unknown
from genefill.support.options import build


@cache
def solver_configs() -> dict[str, dict[str, Any]]:
    paths = sorted((files("genefill.conf") / "solver").iterdir(), key=lambda path: path.name)
    return {
        path.name.removesuffix(".yaml"): yaml.safe_load(path.read_text(encoding="utf-8"))
        for path in paths
        if path.name.endswith(".yaml")
    }


def named_solver(name: str, **options: Any) -> Solver:
    if name not in solver_configs():
        raise unknown("solver", name, solver_configs())
    return build("solver", solver_configs()[name] | options)
