"""Find the YAML files of each config group, in the package and in the user's folder, and tell Hydra of them."""

from importlib.resources import files
from pathlib import Path

import yaml
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf

from genefill.runs.job import GROUPS
from genefill.support.errors import Refusal

PACKAGED_CONFIGS = Path(str(files("genefill.conf")))
"""The folder with config.yaml and a subfolder for each group. It is the only one that Hydra searches itself."""

PACKAGED_EXPERIMENTS = Path(str(files("genefill.experiments")))
"""The folder with the files of the group `experiment`."""

Choices = dict[str, dict[str, Path]]
"""For each group, its files by name: ``choices["solver"]["knn"]`` is conf/solver/knn.yaml.

A dataset, pattern or solver in a sub-folder has a name such as "lab/forest"."""

ALL_GROUPS = (*GROUPS, "scorer", "experiment")


def find_choices(user_folder: Path | None) -> Choices:
    """Each group's files. A user's file that Hydra would silently ignore is refused."""
    if user_folder and user_folder != PACKAGED_CONFIGS.resolve() and (user_folder / "config.yaml").exists():
        raise Refusal(f"{user_folder / 'config.yaml'} would be shadowed by genefill's own; make it an experiment")
    return {group: _files_by_name(group, _folders_of(group, user_folder)) for group in ALL_GROUPS}


def _folders_of(group: str, user_folder: Path | None) -> list[Path]:
    """The packaged folder comes first. A user may name the folder of experiments in the singular or the plural."""
    if group == "experiment":
        folders = [PACKAGED_EXPERIMENTS]
        if user_folder:
            folders += [user_folder / "experiment", user_folder / "experiments"]
    else:
        folders = [PACKAGED_CONFIGS / group]
        if user_folder:
            folders.append(user_folder / group)
    return folders


def _files_by_name(group: str, folders: list[Path]) -> dict[str, Path]:
    pattern = "**/*.y*ml" if group in GROUPS else "*.y*ml"
    by_name: dict[str, Path] = {}
    for folder in folders:
        for listed in sorted(folder.glob(pattern)):
            within = listed.relative_to(folder)
            if any(part.startswith(".") for part in within.parts):  # such as an editor's copies
                continue
            path = listed.resolve()
            if path.suffix != ".yaml":
                raise Refusal(f"{path} would be ignored; name it {path.stem}.yaml")
            first = by_name.setdefault(within.with_suffix("").as_posix(), path)
            if first != path:
                raise Refusal(f"{path} would be shadowed by {first}; give it another name")
    return by_name


def register(choices: Choices, user_folder: Path | None) -> None:
    """Tell Hydra of the files that it wouldn't find: the experiments, and the user's groups and launchers."""
    for group, paths in choices.items():
        searched_by_hydra = (PACKAGED_CONFIGS / group).resolve()
        for name, path in paths.items():
            if not path.is_relative_to(searched_by_hydra):
                _store(group, name, path)
    if user_folder:
        for path in user_folder.glob("hydra/launcher/*.yaml"):
            _store("hydra/launcher", path.stem, path)


def _store(group: str, name: str, path: Path) -> None:
    try:
        content = OmegaConf.load(path)
    except yaml.YAMLError as error:
        raise Refusal(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    folder, _, stem = f"{group}/{name}".rpartition("/")
    ConfigStore.instance().store(stem, content, folder, _package(group, name))


def _package(group: str, name: str) -> str | None:
    """Where in the config a file's content goes, so that it needs no `@package` header. None is under its group."""
    if group == "experiment":
        return "_global_"
    if group == "scorer":
        return f"scorer.{name}"
    return None
