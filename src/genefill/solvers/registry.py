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
    """Each solver's `_target_` and default options, in the order of the files' names."""
    folder = files("genefill.conf") / "solver"
    configs = {}
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.endswith(".yaml"):
            configs[path.name.removesuffix(".yaml")] = yaml.safe_load(path.read_text(encoding="utf-8"))
    return configs


def named_solver(name: str, **options: Any) -> Solver:
    """The solver of this name, with these options in place of its defaults."""
    configs = solver_configs()
    if name not in configs:
        raise unknown("solver", name, configs)
    return build("solver", configs[name] | options)
