"""Every use of Hydra's private parts, so that a new version of Hydra needs changes in this file alone.

Hydra's public API doesn't serve, for three reasons.

- `hydra.main` takes over the process: it parses the command line, configures logging and exits on an error. genefill
  has its own subcommands and messages, and `genefill.run` must work inside another program.
- `hydra.compose` needs Hydra's one global instance, which a program that calls genefill may be using itself. It
  also neither parses nor expands sweeps, and genefill needs all of a sweep's jobs before any of them starts, to
  leave out those that don't apply or are already finished.
- The only public way to a launcher is through a sweeper, which launches every combination and composes each one
  again in its worker.

pyproject.toml holds Hydra to one minor version for the sake of these imports.
"""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from genefill.support.errors import Refusal, one_line

__all__ = [
    "Loader",
    "Override",
    "expand_sweep",
    "hydra_setting",
    "launch_numbered",
    "launcher_settings",
    "quoted",
    "with_values",
]


class Loader:
    """Hydra's config loader and its parser of overrides, for the config.yaml in one folder."""

    def __init__(self, folder: Path) -> None:
        setup_globals()  # This registers the resolvers, such as ${now:...}, that Hydra's own config uses.
        self._loader = ConfigLoaderImpl(create_config_search_path(f"file://{folder}"))
        self._parser = OverridesParser.create(self._loader)

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """The whole config of one run, with Hydra's own settings under `hydra`."""
        return self._loader.load_configuration("config", list(overrides), RunMode.RUN)

    def parse(self, text: str) -> Override:
        return self._parser.parse_overrides([text])[0]


def with_values(config: DictConfig, values: list[Override], all_overrides: list[Override]) -> DictConfig:
    """A copy of a composed config with more `values` set, as if it had been composed from `all_overrides`.

    Hydra takes these same steps last, once it has read and merged the files, which is most of its work.
    """
    config = copy.deepcopy(config)
    OmegaConf.set_readonly(config.hydra, False)
    ConfigLoaderImpl._apply_overrides_to_config(values, config)

    of_the_task = [override for override in all_overrides if not override.is_hydra_override()]
    config.hydra.overrides.task = [override.input_line for override in of_the_task]
    naming = config.hydra.job.config.override_dirname
    config.hydra.job.override_dirname = get_overrides_dirname(
        of_the_task, exclude_keys=naming.exclude_keys, item_sep=naming.item_sep, kv_sep=naming.kv_sep
    )
    return config


def quoted(value: str) -> str:
    """The value as a string literal of Hydra's grammar."""
    return QuotedString(value, Quote.single).with_quotes()


def expand_sweep(axes: list[Override]) -> list[list[str]]:
    """Every combination of the overrides' values, each as a list of overrides that have one value."""
    (only_batch,) = BasicSweeper.split_arguments(axes, max_batch_size=None)
    return only_batch


def hydra_setting(config: DictConfig, key: str) -> Any:
    """The plain value of a setting under `hydra`. It holds for a whole sweep, so it can't depend on a run's config."""
    only_hydra = OmegaConf.masked_copy(config, ["hydra"])
    HydraConfig.instance().set_config(only_hydra)
    try:
        value = OmegaConf.select(only_hydra.hydra, key, throw_on_missing=True)
        if OmegaConf.is_config(value):
            return OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(f"hydra.{key} is set once for a whole sweep, so it can't use a run's values ({cause})") from None
    return value


def launcher_settings(config: DictConfig, folder: Path) -> dict[str, Any]:
    """What is under `hydra.launcher`, for a sweep whose own folder is `folder`."""
    config = _with_sweep_folder(config, folder)
    HydraConfig.instance().set_config(config)
    return cast(dict[str, Any], OmegaConf.to_container(config.hydra.launcher, resolve=True))


def _with_sweep_folder(config: DictConfig, folder: Path) -> DictConfig:
    config = copy.deepcopy(config)
    OmegaConf.set_readonly(config.hydra, False)
    config.hydra.sweep.dir = str(folder).replace("${", r"\${")  # A folder's name is not an interpolation.
    config.hydra.sweep.subdir = "."
    return config


def launch_numbered(config: DictConfig, work: Callable[[int], None], numbers: list[int], folder: Path) -> str | None:
    """Have the config's launcher call `work` with each number, and wait until it has done so or given up.

    `work` is pickled and sent to other processes. The launcher keeps its own files in `folder`.

    Returns:
        The launcher's error on one line, if it gave up.
    """
    config = _with_sweep_folder(config, folder)
    with open_dict(config):
        config.hydra.mode = RunMode.MULTIRUN
        # A launcher may write the config down. Workers need none of these, and any of them may hold a password.
        config.tracking.uri = None
        config.grids = []
        config.hydra.sweeper.params = None
        config.hydra.overrides.task = []
        config.hydra.output_subdir = None
        # With no root logger in their settings, the launcher and its workers leave logging as it is.
        config.hydra.job_logging = {"root": None}
        config.hydra.hydra_logging = {"root": None}
    # Launchers send this along too. It is given a copy, because it makes the config read-only.
    HydraConfig.instance().set_config(copy.deepcopy(config))

    context = HydraContext(config_loader=cast(Any, _NumberedConfigs()), callbacks=cast(Any, _NoCallbacks()))
    launcher = Plugins.instance().instantiate_launcher(context, partial(_call_with_number, work), config)
    try:
        launcher.launch([[f"task={number}"] for number in numbers], initial_job_idx=0)
    except Exception as error:
        return one_line(error)
    return None


def _call_with_number(work: Callable[[int], None], config: DictConfig) -> None:
    work(config.task)


class _NumberedConfigs:
    """Stands in for Hydra's loader in a worker. The jobs are composed already, so a worker needs only its number."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: Sequence[str]) -> DictConfig:
        config = copy.deepcopy(master_config)
        with open_dict(config):
            config.task = int(sweep_overrides[0].removeprefix("task="))
        return config


class _NoCallbacks:
    """Stands in for Hydra's callbacks, which a launcher calls around each job."""

    def on_job_start(self, **event: Any) -> None: ...

    def on_job_end(self, **event: Any) -> None: ...
