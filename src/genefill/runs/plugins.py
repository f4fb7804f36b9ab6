"""All that a job's result depends on outside genefill and its data: plug-ins, scripts, files and named configs."""

import importlib
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from genefill.data.checksum import checksum, file_checksum
from genefill.runs import provenance
from genefill.runs.imports import Imports, edited_since_start, forget_edited, is_file
from genefill.runs.job import GROUPS, Job
from genefill.support.config_folder import config_folders, find_file, use_config_folder
from genefill.support.options import build, locate, named_config
from genefill.tracking import tag_names

NAMING_OPTIONS = ("solver", "original")
"""The options by which packaged classes name another config of their group. A plug-in may use any option for that."""

LARGE_FILE_BYTES = 1_000_000
"""A larger file is read again only if its size or its times have changed."""

LONGEST_PLUGIN_NAME = 200
"""Characters of a plug-in's name in its tags, which leaves room within MLflow's limit on a key."""


@dataclass(frozen=True)
class Plugin:
    """A `_target_` from outside genefill, or a file that an option names, with all that it imports.

    Attributes:
        files: Its own file comes first.
        version: That of the installed library that it is part of, if any.
    """

    name: str
    checksum: str
    files: tuple[Path, ...] = field(compare=False)
    version: str | None = None

    def tags(self) -> dict[str, str]:
        facts = {"checksum": self.checksum} | provenance.git_state(self.files)
        if self.version:
            facts["version"] = self.version
        return {f"{tag_names.PLUGIN}{self.name[-LONGEST_PLUGIN_NAME:]}.{fact}": text for fact, text in facts.items()}


@dataclass
class Outside:
    """What one job takes from outside. Two are equal if nothing in it has changed, wherever the files lie.

    Attributes:
        configs: The configs that options name, such as the solver that `tuned` wraps.
        versions: What the classes' `dependencies` list besides files.
    """

    plugins: list[Plugin] = field(default_factory=list)
    configs: dict[str, dict[str, Any]] = field(default_factory=dict)
    versions: list[str] = field(default_factory=list)


def outside_of(job: Job) -> Outside:
    """As the files are now. Modules that were edited since their import are let go, so that what runs is the same."""
    use_config_folder(job.config_dir)
    outside = Outside()
    parts = [(group, job.config[group]) for group in GROUPS]
    parts += [("scorer", config) for config in job.config["scorer"].values()]
    for group, config in parts:
        named = _named_configs(group, config)
        outside.configs |= {f"{group}/{name}": named[name] for name in named}
        configs = [config, *named.values()]

        targets = _outside_targets(configs)
        if targets:
            importlib.invalidate_caches()
        plugins = [_imported(target, job.config_dir) for target in targets]
        # The data, priors and truths that a packaged loader reads have checksums of their own.
        if targets or group != "dataset":
            declared = list(_declared_dependencies(group, configs))
            outside.versions += [str(item) for item in declared if not isinstance(item, Path)]
            files = _named_files(configs, any_word=bool(targets))
            files += [item.absolute() for item in declared if isinstance(item, Path)]
            files = [path for path in dict.fromkeys(files) if path != Path(sys.executable)]
            plugins += [_file(path, job.config_dir) for path in files]
            plugins += [_imported(name, job.config_dir) for name in _named_modules(configs, job) if targets]
        outside.plugins += [plugin for plugin in plugins if plugin not in outside.plugins]
    return outside


def _texts(value: Any, option: str = "") -> Iterator[tuple[str, str]]:
    """Each text at any depth, with the last part of its option's name. That takes in a search space's choices."""
    if isinstance(value, str):
        yield option, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _texts(item, str(key).rpartition(".")[2])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item, option)


def _outside_targets(configs: list[Any]) -> list[str]:
    targets = {text.replace(":", ".") for option, text in _texts(configs) if option == "_target_"}
    return sorted(target for target in targets if not target.startswith("genefill."))


def _named_configs(group: str, config: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The configs that this one names, and those that they name in turn."""
    named: dict[str, dict[str, Any]] = {}
    while True:
        configs = [config, *named.values()]
        has_plugin = bool(_outside_targets(configs))
        names = {text for option, text in _texts(configs) if has_plugin or option in NAMING_OPTIONS}
        new_names = [name for name in sorted(names - set(named)) if _is_config(group, name)]
        if not new_names:
            return named
        for name in new_names:
            named[name] = {}
            # A config that can't be read fails where it is used, and mending it then counts as a change.
            with suppress(Exception):
                named[name] = named_config(group, name)


def _is_config(group: str, name: str) -> bool:
    return any(is_file(folder / group / f"{name}.yaml") for folder in config_folders())


def _named_files(configs: list[Any], any_word: bool) -> list[Path]:
    """Unless `any_word`, a name needs a dot or a slash, so that `scale=log` doesn't name a file called log."""
    files = []
    for _, text in _texts(configs):
        after_flag = text.rpartition("=")[2]
        for name in dict.fromkeys([text, after_flag]):
            if any_word or "." in name or "/" in name:
                # The name may mean a file in a config folder, or another in the working folder.
                files += [path for path in (find_file(name), Path.cwd() / name) if path and is_file(path)]
    return files


def _named_modules(configs: list[Any], job: Job) -> list[str]:
    """The options that are import paths into the config folder, as that of `hydra.utils.get_class` is."""
    names = []
    for option, text in _texts(configs):
        top, dot, _ = text.replace(":", ".").partition(".")
        if job.config_dir and option != "_target_" and dot and top.isidentifier():
            marks = [job.config_dir / f"{top}.py", job.config_dir / top / "__init__.py"]
            if any(map(is_file, marks)):
                names.append(text.replace(":", "."))
    return names


def _declared_dependencies(group: str, value: Any) -> Iterator[Path | str]:
    """What the `dependencies` of each class lists, at any depth."""
    if isinstance(value, Mapping):
        if "_target_" in value:
            # A config may be whole only with its wrapper's options. A real fault shows when the job is set up.
            with suppress(Exception):
                if hasattr(locate(group, value), "dependencies"):
                    yield from build(group, value).dependencies()
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _declared_dependencies(group, item)


def _imported(target: str, config_dir: Path | None) -> Plugin:
    top = target.partition(".")[0]
    imports = Imports(config_dir)
    if top == "__main__":
        script = Path(getattr(sys.modules[top], "__file__", ""))
        if is_file(script) and not edited_since_start(script):
            imports.add_file(script)
    else:
        imports.add_module(target)

    if not imports.files and not imports.libraries and top in sys.modules.keys() - sys.stdlib_module_names:
        return Plugin(target, _token_of(locate("plug-in", {"_target_": target})), files=())
    contents = _contents(imports)
    forget_edited(imports.modules, {path: _checksum_of(path) for path in imports.files})
    if _import_extends_path(target):
        return _imported(target, config_dir)
    return Plugin(target, contents, tuple(imports.files), imports.libraries.get(top))


def _file(path: Path, config_dir: Path | None) -> Plugin:
    imports = Imports(config_dir)
    imports.add_file(path)
    return Plugin(path.name, _contents(imports), tuple(imports.files))


def _contents(imports: Imports) -> str:
    return checksum([(path.name, _checksum_of(path)) for path in sorted(imports.files)], imports.libraries)


def _import_extends_path(target: str) -> bool:
    """Whether importing it has added a folder to `sys.path`, where more of its modules may then be found."""
    before = set(sys.path)
    with suppress(Exception):  # A fault shows when the job is set up.
        locate("plug-in", {"_target_": target})
    return bool(set(sys.path) - before)


@cache
def _token_of(definition: object) -> str:
    """Stands for a class with no source on disk, such as a notebook's. No other process or definition shares it."""
    return secrets.token_hex(32)


def _checksum_of(path: Path) -> str:
    status = path.stat()
    if status.st_size < LARGE_FILE_BYTES:
        return file_checksum(path)
    return _large_file_checksum(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=256)
def _large_file_checksum(path: Path, *size_and_times: int) -> str:
    return file_checksum(path)
