"""Turn overrides into jobs, with Hydra."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from genefill.runs.job import GROUPS, Job
from genefill.support.errors import Refusal, unknown
from genefill.support.options import Seed, checked, import_from, option_names

MOST_JOBS = 100_000
_CONF, _EXPERIMENTS = (Path(str(files(f"genefill.{name}"))) for name in ("conf", "experiments"))


@dataclass(frozen=True)
class Plan:
    """The jobs of one command. `hydra` is its whole config, for the launcher."""

    jobs: list[Job]
    is_sweep: bool
    resume: bool
    notes: list[str]
    hydra: DictConfig


class Composer:
    """Composes the packaged config, with the groups that the user adds in `config_dir`."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self.folder = Path(config_dir).expanduser().resolve() if config_dir else None
        if self.folder and not self.folder.is_dir():
            raise Refusal(f"the config folder {config_dir} does not exist")
        import_from(self.folder)
        self.choices = _choices(self.folder)
        _register(self.choices, self.folder)
        setup_globals()
        loader = ConfigLoaderImpl(create_config_search_path(f"file://{_CONF}"))
        self._parser = OverridesParser.create(loader)
        self._parse = cache(self._parsed)
        self._compose = cache(lambda *texts: loader.load_configuration("config", list(texts), RunMode.RUN))

    def single(self, overrides: Sequence[str]) -> Job:
        plan = self.plan(overrides)
        if plan.is_sweep:
            raise Refusal("these overrides make a sweep; run it with `genefill run -m`")
        return plan.jobs[0]

    def plan(self, overrides: Sequence[str], multirun: bool = False) -> Plan:
        try:
            return self._plan([self._parse(text) for text in overrides], multirun)
        except MissingMandatoryValue as error:
            raise Refusal(f"{error.full_key} is needed: add {error.full_key}=...") from None
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise Refusal(" ".join(str(error).split("\n\n")[0].split())) from None

    def _plan(self, given: list[Override], multirun: bool) -> Plan:
        fixed = [override for override in given if not override.is_sweep_override()]
        whole = self._compose(*_texts(o for o in fixed if self._is_group(o) or _key(o)[0] == "hydra"))
        declared = whole.hydra.sweeper.get("params") or {}
        multirun |= bool(declared or whole.grids or whole.hydra.mode == RunMode.MULTIRUN)
        if not multirun and (sweeps := [o for o in given if o.is_sweep_override()]):
            raise Refusal(f"{sweeps[0].input_line} has several values: add -m to sweep, or quote the value")

        jobs: dict[str, Job] = {}
        left_out: dict[tuple[str, str], Refusal] = {}
        taken: set[str] = set()
        for grid in whole.grids or [{}]:
            axes = [self._parse(f"{key}={value}") for key, value in {**declared, **grid}.items()]
            axes = list({o.get_key_element(): o for o in [*axes, *given]}.values())
            swept = {o.key_or_group for o in axes if o.is_sweep_override()} | set(grid)
            for combination in self._combinations(axes):
                kept, dropped = self._applicable(combination)
                left_out |= dropped
                taken |= {override.key_or_group for override in kept}
                job, resume = self._job(kept, swept, multirun)
                jobs.setdefault(repr(job.config), job)
        for (key, _), refusal in left_out.items():
            if key not in taken and any(key == o.key_or_group for o in given):
                raise refusal
        notes = [f"{name} has no option {key}, so it runs without" for key, name in left_out]
        return Plan(list(jobs.values()), multirun, resume, notes, whole)

    def _combinations(self, axes: list[Override]) -> Iterator[list[Override]]:
        count = 1
        for axis in filter(Override.is_sweep_override, axes):
            if not axis.is_discrete_sweep():
                raise Refusal(f"{axis.input_line} is not a list or a range of values")
            count *= sum(1 for _ in zip(range(MOST_JOBS + 1), axis.sweep_iterator(), strict=False))
        if not 0 < count <= MOST_JOBS:
            raise Refusal(f"a sweep needs from 1 to {MOST_JOBS:,} runs, and this has {count and 'more'}")
        for texts in BasicSweeper.split_arguments(axes, None)[0]:
            yield [self._parse(text) for text in texts]

    def _applicable(self, overrides: list[Override]) -> tuple[list[Override], dict[tuple[str, str], Refusal]]:
        """Split off the options that the chosen dataset, pattern or solver doesn't have."""
        base = self._compose(*_texts(filter(self._is_group, overrides)))
        kept, dropped = [], {}
        for override in overrides:
            group, *path = _key(override)
            if group in GROUPS and path and not (override.is_add() or override.is_delete()):
                known = option_names(group, base[group])
                if path[0] not in known:
                    name = base.hydra.runtime.choices[group]
                    dropped[override.key_or_group, name] = unknown(f"{name} option", path[0], known)
                    continue
                override = self._parse("++" + str(override.input_line).lstrip("+"))
            elif not (group in base or self._is_group(override) or override.is_add() or override.is_force_add()):
                raise unknown("setting", group, [*map(str, base), *self.choices])
            kept.append(override)
        return kept, dropped

    def _job(self, overrides: list[Override], swept: set[str], in_sweep: bool) -> tuple[Job, bool]:
        # Composing takes longer than many a solve, so runs that differ only in seed share one composition.
        config = self._compose(*_texts(o for o in overrides if o.key_or_group != "seed"))
        HydraConfig.instance().set_config(config)
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        own.seed = next((o.value() for o in overrides if o.key_or_group == "seed"), own.seed)
        values = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
        choices = config.hydra.runtime.choices
        figures = checked("figures", values["figures"], bool | None)
        return Job(
            config={key: values.get(key, {}) for key in (*GROUPS, "scorer")}
            | {"seed": checked("seed", values["seed"], Seed)},
            names={group: choices[group] for group in GROUPS},
            experiment=str(values["tracking"]["experiment"] or choices["experiment"] or "genefill"),
            uri=values["tracking"]["uri"],
            figures=not in_sweep if figures is None else figures,
            swept=tuple(
                f"{_key(o)[-1]}={o.get_value_element_as_str()}"
                for o in overrides
                if o.key_or_group in swept - {"seed", *GROUPS}
            ),
            config_dir=self.folder,
        ), checked("resume", values["resume"], bool)

    def _is_group(self, override: Override) -> bool:
        return override.key_or_group in self.choices or "/" in override.key_or_group

    def _parsed(self, text: str) -> Override:
        key, equals, value = text.partition("=")
        if not equals and not key.startswith("~"):
            raise Refusal(f"{text!r} is not an override: write KEY=VALUE")
        try:
            override = self._parser.parse_overrides([text])[0]
        except (OverrideParseException, HydraException):
            if value.startswith(("range(", "[", "{", "'", '"')):
                raise
            # Hydra's grammar has no place for the accents and brackets of an ordinary file name.
            override = self._parser.parse_overrides([f"{key}={QuotedString(value, Quote.single).with_quotes()}"])[0]
        if override.key_or_group in self.choices and not override.is_sweep_override():
            names = override.value()
            for name in names if isinstance(names, list) else [names]:
                if name is not None and name not in self.choices[override.key_or_group]:
                    raise unknown(override.key_or_group, name, self.choices[override.key_or_group])
        return override


def _key(override: Override) -> list[str]:
    return override.key_or_group.split(".")


def _texts(overrides: Any) -> list[str]:
    return [override.input_line for override in overrides]


def _choices(user: Path | None) -> dict[str, dict[str, Path]]:
    """Each group's files by name. Hydra would ignore a user's file that is named like a packaged one."""
    folders = {group: [_CONF / group] for group in (*GROUPS, "scorer")} | {"experiment": [_EXPERIMENTS]}
    if user and user != _CONF.resolve() and (user / "config.yaml").exists():
        raise Refusal(f"{user / 'config.yaml'} would be shadowed by genefill's own; make it an experiment")
    choices: dict[str, dict[str, Path]] = {}
    for group, packaged in folders.items():
        added = [user / name for name in (group, *["experiments"] * (group == "experiment"))] if user else []
        found = choices[group] = {}
        for path in (path.resolve() for folder in packaged + added for path in sorted(folder.glob("*.y*ml"))):
            if path.suffix != ".yaml":
                raise Refusal(f"{path} would be ignored; name it {path.stem}.yaml")
            if found.setdefault(path.stem, path) != path:
                raise Refusal(f"{path} would be shadowed by {found[path.stem]}; give it another name")
    return choices


def _register(choices: dict[str, dict[str, Path]], user: Path | None) -> None:
    """Tell Hydra of the files outside conf/. Experiments and scorers then need no `@package` header."""
    launchers = {path.stem: path for path in user.glob("hydra/launcher/*.yaml")} if user else {}
    for group, paths in (choices | {"hydra/launcher": launchers}).items():
        for name, path in paths.items():
            if path.parent == (_CONF / group).resolve():
                continue
            try:
                node = OmegaConf.load(path)
            except yaml.YAMLError as error:
                raise Refusal(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
            package = {"experiment": "_global_", "scorer": f"scorer.{name}"}.get(group)
            ConfigStore.instance().store(name, node, group, package)
