"""The solver that `genefill complete` is asked for, and its settings as plain data."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from genefill.runs.job import Job
from genefill.runs.plugins import Outside, outside_of
from genefill.solvers.wrappers.search_space import with_settings
from genefill.support.config_folder import use_config_folder
from genefill.support.errors import Refusal
from genefill.support.options import HYDRA_KEYS, named_config, signature_of


def solver_config(name: str, options: Mapping[str, Any], config_dir: Path | None, seed: int) -> dict[str, Any]:
    """Hydra composes a user's file just as it does for a run. It is slow to import, so the packaged do without."""
    if config_dir:
        from genefill.runs.hydra.composer import Composer

        config = Composer(config_dir).choice("solver", name, partial(_with_options, options), seed)
    else:
        use_config_folder(None)
        config = _with_options(options, named_config("solver", name))
    for option, value in config.items():
        if value == "???":
            raise Refusal(f"the solver {name} needs {option}: add --set {option}=...")
    return config


def _with_options(options: Mapping[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """A new `_target_` starts its object afresh, so those are set before the other options."""
    for name in sorted(options, key=lambda name: (not name.endswith("_target_"), name.count("."))):
        outer, _, inner = name.partition(".")
        if inner not in ("", "_target_") and not isinstance(config.get(outer), dict | None):
            raise Refusal(f"--set {name}: {outer} is {config[outer]!r}, which has no {inner!r} inside it")
        config = with_settings(config, {name: options[name]})
    return config


def outside_of_solver(config: dict[str, Any], config_dir: Path | None) -> Outside:
    """The plug-ins and files that it takes from outside genefill."""
    parts = {"dataset": {}, "missingness": {}, "solver": config, "scorer": {}}
    return outside_of(Job(parts, names={}, config_dir=config_dir.expanduser().resolve() if config_dir else None))


def settings_of(solver: Any, config: Mapping[str, Any]) -> dict[str, Any]:
    """Each option as the solver has it. For one that was built, such as an estimator, its config stands instead."""
    solver_class: Any = type(solver)
    settings = {}
    for name in dict.fromkeys([*signature_of(solver_class).parameters, *config]):
        if hasattr(solver, name) and _is_plain(getattr(solver, name)):
            settings[name] = getattr(solver, name)
        elif name in config and name not in HYDRA_KEYS:
            settings[name] = config[name]
    if not config["_target_"].startswith("genefill."):
        settings["_target_"] = config["_target_"]
    return settings


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
