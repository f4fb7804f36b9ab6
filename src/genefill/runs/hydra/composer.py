"""Turn a command's overrides into its jobs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import yaml
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from genefill.runs.hydra import groups
from genefill.runs.hydra.adapter import Loader, Override, quoted, with_values
from genefill.runs.hydra.overrides import OverrideParser, key_parts
from genefill.runs.job import DEFAULT_EXPERIMENT, GROUPS, Job
from genefill.runs.titles import titled
from genefill.support.braces import with_placeholders_quoted
from genefill.support.config_folder import use_config_folder
from genefill.support.errors import Refusal, unknown
from genefill.support.options import Positive, Seed, checked, option_names, takes_option


@dataclass(frozen=True)
class Plan:
    """The jobs of one command.

    Attributes:
        resume: Whether a sweep reuses the runs that it has already finished.
        notes: Sentences about options that some of the jobs run without.
        hydra: The whole config, in which the launcher finds its settings.
    """

    jobs: list[Job]
    is_sweep: bool
    resume: bool
    notes: list[str]
    hydra: DictConfig


class _GridPoint(NamedTuple):
    """The overrides of one job, each with one value, and the keys that its grid sets or varies."""

    overrides: list[Override]
    swept_keys: set[str]


class _Resolved(NamedTuple):
    """One job's config as plain values, and the name of the file that was chosen from each group."""

    values: dict[str, Any]
    file_names: DictConfig


class _Lack(NamedTuple):
    """The name of what lacks an option, and the refusal that says so."""

    owner: str
    refusal: Refusal


@dataclass
class _OptionUse:
    """Which keys the jobs took, and which they lacked. A sweep over solvers may set an option of only some.

    Attributes:
        lacked: For a key and the name of a solver, dataset or pattern that lacks it, the refusal that says so.
    """

    taken: set[str] = field(default_factory=set)
    lacked: dict[tuple[str, str], Refusal] = field(default_factory=dict)

    def refuse_unused(self, given: list[Override]) -> None:
        """An option that the user typed and that no job has is probably misspelt."""
        unused = {override.key_or_group for override in given} - self.taken
        for (key, _), refusal in self.lacked.items():
            if key in unused:
                raise refusal

    def notes(self) -> list[str]:
        return [f"{name} has no option {key}, so it runs without that setting" for key, name in self.lacked]


class Composer:
    """Composes the packaged config, with the groups that the user adds in `config_dir`."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.folder = Path(config_dir).expanduser().resolve() if config_dir else None
        if self.folder and not self.folder.is_dir():
            raise Refusal(f"the config folder {config_dir} does not exist")
        use_config_folder(self.folder)
        self.choices = groups.find_choices(self.folder)
        if self.folder:
            groups.register(self.choices, self.folder)
        self._loader = Loader(groups.PACKAGED_CONFIGS)
        self._parser = OverrideParser(self._loader, self.choices)
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def single(self, overrides: Sequence[str]) -> Job:
        """The one job that the overrides describe."""
        plan = self.plan(overrides)
        if plan.is_sweep:
            raise Refusal("these overrides make a sweep; run it with `genefill run -m`")
        return plan.jobs[0]

    def plan(self, overrides: Sequence[str], multirun: bool = False) -> Plan:
        """All the jobs that the overrides describe. Hydra's errors become refusals of one line."""
        # Reading the packaged experiments takes a tenth of a second, so it waits until one is named.
        if not self.folder and any("experiment" in text.partition("=")[0] for text in overrides):
            groups.register(self.choices, None)
        with _refusing_hydras_errors():
            given = [self._parser.parse(with_placeholders_quoted(text)) for text in overrides]
            return self._plan(given, multirun)

    def choice(
        self, group: str, name: str, change: Callable[[dict[str, Any]], dict[str, Any]] = dict, seed: int = 0
    ) -> dict[str, Any]:
        """The config of one dataset, pattern, solver or scorer. A value that is yet to be given is "???".

        Args:
            change: Is applied to the config before its interpolations are resolved.
        """
        with _refusing_hydras_errors():
            value = f"[{quoted(name)}]" if group == "scorer" else quoted(name)
            config = deepcopy(self._compose([self._parser.parse(f"{group}={value}")]))
            HydraConfig.instance().set_config(config)
            OmegaConf.set_struct(config, False)
            config.seed = seed
            owner, key = (config.scorer, name) if group == "scorer" else (config, group)
            owner[key] = change(cast(dict[str, Any], OmegaConf.to_container(owner[key])))
            return cast(dict[str, Any], OmegaConf.to_container(owner[key], resolve=True))

    def _plan(self, given: list[Override], multirun: bool) -> Plan:
        shared = self._shared_config(given)
        is_sweep = multirun or _declares_sweep(shared)
        if not is_sweep:
            _refuse_several_values(given)

        # Leaving out an option can make two points of a grid the same job, so jobs are keyed by their config.
        jobs: dict[str, Job] = {}
        option_use = _OptionUse()
        for point in self._grid_points(shared, given):
            overrides = self._applicable(point.overrides, option_use)
            resolved = self._resolve(overrides)
            job = self._job(resolved, _swept_labels(overrides, point.swept_keys), is_sweep)
            jobs.setdefault(repr(job.config), replace(job, overridden=_overridden_options(overrides)))
            resume = checked("resume", resolved.values["resume"], bool)
        option_use.refuse_unused(given)
        titled_jobs = titled(list(jobs.values()), {override.key_or_group for override in given})
        return Plan(titled_jobs, is_sweep, resume, option_use.notes(), shared)

    def _shared_config(self, given: list[Override]) -> DictConfig:
        """The config with only the files and Hydra settings that all jobs share. It has the sweep and the launcher."""
        fixed = [override for override in given if not override.is_sweep_override()]
        return self._compose(
            override for override in fixed if self._parser.selects_file(override) or key_parts(override)[0] == "hydra"
        )

    def _grid_points(self, shared: DictConfig, given: list[Override]) -> Iterator[_GridPoint]:
        """Each of the experiment's grids is crossed with its sweeper's params. The user's overrides replace both."""
        for grid in shared.grids or [{}]:
            settings = {**_sweeper_params(shared), **grid}
            declared = [
                self._parser.parse(with_placeholders_quoted(f"{key}={value}")) for key, value in settings.items()
            ]
            last_by_key = {override.get_key_element(): override for override in [*declared, *given]}
            axes = list(last_by_key.values())
            swept_keys = {axis.key_or_group for axis in axes if axis.is_sweep_override()} | set(grid)
            for overrides in self._parser.combinations(axes):
                yield _GridPoint(overrides, swept_keys)

    def _applicable(self, overrides: list[Override], option_use: _OptionUse) -> list[Override]:
        """The overrides, less the options that the chosen dataset, pattern or solver lacks, which are noted."""
        defaults = self._compose(filter(self._parser.selects_file, overrides))
        typed_values = {override.key_or_group: override.value() for override in overrides if _sets_option(override)}
        applicable = []
        for override in overrides:
            if not _sets_option(override):
                self._check_setting(override, defaults)
                applicable.append(override)
                continue
            group = key_parts(override)[0]
            name = defaults.hydra.runtime.choices[group]
            lack = _lack_of(key_parts(override), name, defaults[group], typed_values)
            if lack is None:
                # The class has this option even if its YAML file doesn't list it, and "++" sets it either way.
                applicable.append(self._parser.parse("++" + str(override.input_line).lstrip("+")))
            else:
                option_use.lacked[override.key_or_group, lack.owner] = lack.refusal
        option_use.taken.update(override.key_or_group for override in applicable)
        return applicable

    def _check_setting(self, override: Override, defaults: DictConfig) -> None:
        """Refuse a key that the config doesn't have, unless the override says to add it."""
        if self._parser.selects_file(override) or override.is_add() or override.is_force_add():
            return
        setting = key_parts(override)[0]
        if setting not in defaults:
            raise unknown("setting", setting, {*map(str, defaults), *self.choices})

    def _resolve(self, overrides: list[Override]) -> _Resolved:
        # Composing takes longer than many a solve, so runs that differ only in seed share one composition.
        config = self._compose(override for override in overrides if override.key_or_group != "seed")
        HydraConfig.instance().set_config(config)  # Interpolations such as ${hydra:runtime.cwd} read this.
        settings = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        seeds = [override.value() for override in overrides if override.key_or_group == "seed"]
        if seeds:
            settings.seed = seeds[0]
        values = OmegaConf.to_container(settings, resolve=True, throw_on_missing=True)
        return _Resolved(cast(dict[str, Any], values), config.hydra.runtime.choices)

    def _job(self, resolved: _Resolved, swept: tuple[str, ...], in_sweep: bool) -> Job:
        values = resolved.values
        figures = checked("figures", values["figures"], bool | None)
        if figures is None:
            figures = not in_sweep
        config = {group: values.get(group, {}) for group in (*GROUPS, "scorer")}
        config["seed"] = checked("seed", values["seed"], Seed)
        experiment = values["tracking"]["experiment"] or resolved.file_names["experiment"] or DEFAULT_EXPERIMENT
        return Job(
            config=config,
            names={group: resolved.file_names[group] for group in GROUPS},
            experiment=str(experiment),
            uri=values["tracking"]["uri"],
            figures=figures,
            time_limit=checked("time_limit", values["time_limit"], Positive | None),
            swept=swept,
            config_dir=self.folder,
        )

    def _compose(self, overrides: Iterable[Override]) -> DictConfig:
        """Hydra takes a tenth of a second to merge the files, so configs that differ only in options share that."""
        overrides = list(overrides)
        texts = tuple(str(override.input_line) for override in overrides)
        if texts in self._composed:
            return self._composed[texts]

        options = [override for override in overrides if _names_option(override)]
        if options:
            without_options = self._compose(override for override in overrides if not _names_option(override))
            self._composed[texts] = with_values(without_options, options, overrides)
        else:
            self._composed[texts] = self._loader.compose(texts)
        return self._composed[texts]


@contextmanager
def _refusing_hydras_errors() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise Refusal(f"{error.full_key} is needed: add {error.full_key}=...") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        first_paragraph = str(error).split("\n\n")[0]
        raise Refusal(" ".join(first_paragraph.split())) from None


def _lack_of(parts: list[str], name: str, defaults: DictConfig, typed_values: dict[str, Any]) -> _Lack | None:
    """Follow a dotted key into the config `name`. Each object on the way must have the next part as an option."""
    group, option, *inner_parts = parts
    known = option_names(group, defaults)
    if option not in known:
        return _Lack(name, unknown(f"{name} option", option, known))

    key = f"{group}.{option}"
    value = cast(dict[str, Any], OmegaConf.to_container(defaults)).get(option)
    for part in inner_parts:
        value = typed_values.get(key, value)
        if isinstance(value, list):  # Hydra takes the part for a position.
            return None
        if not isinstance(value, dict | None) and f"{key}._target_" not in typed_values:
            advice = f"; set {group}.options.{part}" if key == "solver.solver" and "options" in known else ""
            return _Lack(name, Refusal(f"{key} is {value!r}, which has no {part!r} inside it{advice}"))
        config = dict(value) if isinstance(value, dict) else {}
        if f"{key}._target_" in typed_values:
            config["_target_"] = typed_values[f"{key}._target_"]
        if "_target_" in config and not takes_option(key, config, part):
            class_name = str(config["_target_"]).rpartition(".")[2]
            return _Lack(class_name, unknown(f"{key} option", part, option_names(key, config)))
        key = f"{key}.{part}"
        value = config.get(part)
    return None


def _sweeper_params(config: DictConfig) -> Any:
    return config.hydra.sweeper.get("params") or {}


def _declares_sweep(config: DictConfig) -> bool:
    return bool(_sweeper_params(config) or config.grids or config.hydra.mode == RunMode.MULTIRUN)


def _refuse_several_values(given: list[Override]) -> None:
    for override in given:
        if override.is_sweep_override():
            raise Refusal(f"{override.input_line} has several values: add -m to sweep, or quote the value")


def _sets_option(override: Override) -> bool:
    """Whether it sets an option of the dataset, pattern or solver. One with "+" or "~" is left to Hydra."""
    group, *option = key_parts(override)
    return group in GROUPS and bool(option) and not override.is_add() and not override.is_delete()


def _names_option(override: Override) -> bool:
    """Whether it sets, adds or deletes an option of the dataset, pattern, solver or a scorer."""
    group, *option = key_parts(override)
    return group in (*GROUPS, "scorer") and bool(option)


def _overridden_options(overrides: list[Override]) -> dict[str, str]:
    """The options of the dataset, pattern, solver and scorers that are set, as text by key."""
    return {
        override.key_or_group: override.get_value_element_as_str()
        for override in overrides
        if _names_option(override) and not override.is_delete()
    }


def _swept_labels(overrides: list[Override], swept_keys: set[str]) -> tuple[str, ...]:
    """Such as "neighbours=5". The groups and the seed are left out, because every job's name has them.

    Stored baselines know their runs by these labels, so each has only the last part of its key.
    """
    labelled_keys = swept_keys - {"seed", *GROUPS, "tracking", "tracking.uri"}  # An address may hold a password.
    return tuple(
        f"{key_parts(override)[-1]}={override.get_value_element_as_str()}"
        for override in overrides
        if override.key_or_group in labelled_keys
    )
