"""The options that `Tuned` varies, and the Optuna study that proposes their values."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, StrictInt

from genefill.support.errors import Refusal
from genefill.support.options import Finite, checked

if TYPE_CHECKING:
    from optuna import Study, Trial

RANDOM_TRIALS = 6
"""The trials before the sampler trusts its model. Optuna's ten would be half of the default number."""


@dataclass(frozen=True)
class Range:
    """Whole bounds give whole values."""

    low: StrictInt | Finite
    high: StrictInt | Finite
    log: bool = False
    step: StrictInt | Finite | None = None

    __pydantic_config__ = ConfigDict(extra="forbid")

    def __post_init__(self) -> None:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        if self.log and (self.low <= 0 or self.step is not None):
            raise ValueError("a log range must be above zero, and has no step")
        if self.step is not None and self.step <= 0:
            raise ValueError("the step must be above zero")

    @property
    def first(self) -> float:
        return self.low

    def suggest(self, trial: Trial, name: str) -> float:
        if isinstance(self.low, int) and isinstance(self.high, int) and not isinstance(self.step, float):
            return trial.suggest_int(name, self.low, self.high, step=self.step or 1, log=self.log)
        return trial.suggest_float(name, self.low, self.high, step=self.step, log=self.log)


@dataclass(frozen=True)
class Choices:
    values: list[Any]

    @property
    def first(self) -> Any:
        return self.values[0]

    def suggest(self, trial: Trial, name: str) -> Any:
        """Optuna picks a position, since it takes only scalars, and a choice may be a list or a config."""
        return self.values[trial.suggest_categorical(name, range(len(self.values)))]


Space = Mapping[str, Range | Choices]


def parse_space(config: Mapping[str, Any], prefix: str = "") -> Space:
    """A mapping that isn't a range holds the options of a nested object, which get dotted names."""
    space: dict[str, Range | Choices] = {}
    for key, given in config.items():
        name = prefix + key
        if isinstance(given, list | tuple) and given:
            space[name] = Choices(list(given))
        elif isinstance(given, Mapping) and given.keys() & {"low", "high"}:
            space[name] = checked(f"solver.space.{name}", given, Range)
        elif isinstance(given, Mapping):
            space |= parse_space(given, f"{name}.")
        else:
            raise Refusal(f"solver.space.{name} must be a list of choices, or have `low` and `high`")
    if not space:
        raise Refusal("solver.space names no option to tune")
    return space


def with_settings(config: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of the config with these options set. A dotted name, or a mapping with no `_target_`, reaches inside."""
    changed = deepcopy(dict(config))
    for name, value in settings.items():
        key, _, inner_name = name.partition(".")
        if inner_name:
            value = {inner_name: value}
        if isinstance(value, Mapping) and "_target_" not in value:
            value = with_settings(changed.get(key) or {}, value)
        changed[key] = value
    return changed


def combinations_in(space: Space) -> float:
    """It is infinite unless every option is a list of choices."""
    return math.prod(len(option.values) if isinstance(option, Choices) else math.inf for option in space.values())


@contextmanager
def new_study(space: Space, trials: int, seed: int) -> Iterator[Study]:
    """Within this, Optuna doesn't log each trial."""
    import optuna  # slow to import

    sampler: optuna.samplers.BaseSampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    if combinations_in(space) <= trials:
        positions = {name: range(len(option.values)) for name, option in space.items() if isinstance(option, Choices)}
        sampler = optuna.samplers.GridSampler(positions, seed=seed)
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna.create_study(sampler=sampler, direction="minimize")
    finally:
        optuna.logging.set_verbosity(verbosity)
