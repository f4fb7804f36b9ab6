"""Find the files and libraries that a plug-in imports, without running it, and let go of modules that were edited."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

import psutil

from genefill.data.checksum import checksum

SCRIPT_SUFFIXES = (".py", ".r", ".jl", ".m", ".pl", ".sh")
"""A file of such a type counts as a module's code if the module spells its name. Another may well be its output."""

IMPORTERS_BY_NAME = {"import_module", "__import__"}
OTHER_LOADERS = {"exec", "spec_from_file_location", "run_path", "run_module", "resolve_name", "addsitedir"}
"""With one of these, or with `sys.path`, there is no telling from a module's text what it loads."""

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
OUTPUT_FOLDERS = {"outputs", "multirun", "mlruns", "mlartifacts", "__pycache__", "node_modules"}
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")

START_MARGIN_SECONDS = 2
"""A process's start is known only to about a second."""

_checksums_at_import: dict[Path, str] = {}
_imported_together: set[frozenset[str]] = set()
"""The names of the modules of each plug-in that this process has met."""


class _Needs(NamedTuple):
    """What a module's text asks for, at the top or inside a function. A relative import keeps its leading dots."""

    modules: list[str]
    scripts: list[str]
    is_complete: bool


@dataclass
class Imports:
    """All that some modules and scripts need, directly or not, besides Python's own modules and genefill.

    Attributes:
        modules: The file of each of the user's own modules, by its name.
        files: Those files, and the scripts, in the order in which they were found.
        libraries: The version of each installed library, by the name under which it is imported.
    """

    config_dir: Path | None
    modules: dict[str, Path] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    libraries: dict[str, str] = field(default_factory=dict)

    def add_module(self, name: str, beside: Path | None = None) -> None:
        """Follow a dotted name for as long as it names modules. A script imports from the folder `beside` first."""
        top, *inner = name.split(".")
        if top in ("genefill", "__main__") or not top.isidentifier():
            return
        spec = PathFinder.find_spec(top, [str(beside)]) if beside else None
        if spec is None or not spec.has_location:
            spec = _installed(top) or spec
        if spec is None:
            return
        if _is_library(spec) and (version := _library_version(top)):
            self.libraries[top] = version
            return
        with suppress(metadata.PackageNotFoundError):
            self.libraries[top] = metadata.version(top)

        found = top
        self._add_spec(found, spec, beside)
        for part in inner:
            spec = PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
            if spec is None:
                return
            found += f".{part}"
            self._add_spec(found, spec, beside)

    def add_file(self, path: Path) -> None:
        """A data file, or a script with all that it imports."""
        self._add_file(path, package="", beside=path.parent)

    def _add_spec(self, name: str, spec: ModuleSpec, beside: Path | None) -> None:
        if spec.has_location and spec.origin:
            self.modules[name] = Path(spec.origin)
            package = name if spec.submodule_search_locations else name.rpartition(".")[0]
            self._add_file(Path(spec.origin), package, beside)

    def _add_file(self, path: Path, package: str, beside: Path | None) -> None:
        if path in self.files or not path.is_file():
            return
        self.files.append(path)
        if path.suffix != ".py":
            return
        needs = _needs(path.read_bytes())
        for name in needs.modules:
            self.add_module(_absolute(name, package), beside)
        folders = [path.parent, self.config_dir] if self.config_dir else [path.parent]
        for script in [folder / name for name in needs.scripts for folder in folders]:
            if is_file(script):
                self.add_file(script)
        if not needs.is_complete:
            self._add_all_around(path, package)

    def _add_all_around(self, path: Path, package: str) -> None:
        """Every module of the config folder, or for a module elsewhere, of its package or its own folder."""
        if self.config_dir and path.is_relative_to(self.config_dir):
            root = searched = self.config_dir
        elif package:
            searched = path.parents[package.count(".")]
            root = searched.parent
        else:
            root = searched = path.parent
        whole_tree = bool(package) or searched == self.config_dir
        for file in _modules_under(searched) if whole_tree else sorted(searched.glob("*.py")):
            parts = file.relative_to(root).parts
            name = ".".join([*parts[:-1], file.stem]).removesuffix(".__init__")
            if name not in self.modules and _file_of(name) == file:
                self.modules[name] = file
            self._add_file(file, ".".join(parts[:-1]), None)


def forget_edited(modules: dict[str, Path], checksums: dict[Path, str]) -> None:
    """Make the next import of these modules read their files, if any of them has changed since Python read it.

    They go together, because each holds on to what it imported from the others.
    """
    outdated = [path for path in checksums if path.suffix == ".py" and _remove_outdated_bytecode(path)]
    loaded = {name: path for name, path in modules.items() if name in sys.modules}
    _imported_together.add(frozenset(modules))
    if outdated or not all(_is_current(name, path, checksums[path]) for name, path in loaded.items()):
        for name in _with_sharers(set(loaded)):
            _forget(name)
    _checksums_at_import.update({path: checksums[path] for path in modules.values()})


def _with_sharers(names: set[str]) -> set[str]:
    """These modules, and those of every plug-in that has one of them too."""
    while True:
        wider = names.union(*(together for together in _imported_together if together & names))
        if wider == names:
            return names
        names = wider


def _forget(name: str) -> None:
    module = sys.modules.pop(name, None)
    parent, _, child = name.rpartition(".")
    # `from package import module` would find it here.
    if module and getattr(sys.modules.get(parent), child, None) is module:
        delattr(sys.modules[parent], child)


def is_file(path: Path) -> bool:
    """The path may come from any text, which may be too long for one."""
    with suppress(OSError):
        return path.is_file()
    return False


def edited_since_start(path: Path) -> bool:
    return path.stat().st_ctime > psutil.Process().create_time() - START_MARGIN_SECONDS


def _is_current(name: str, path: Path, file_checksum: str) -> bool:
    if _file_of(name) != path:
        return False
    if path in _checksums_at_import:
        return _checksums_at_import[path] == file_checksum
    return not edited_since_start(path)


def _file_of(name: str) -> Path | None:
    """Of a module that has been imported."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return Path(file) if file else None


def _remove_outdated_bytecode(path: Path) -> bool:
    """Python would miss an edit that keeps a file's size, within a second of the last one."""
    bytecode = Path(cache_from_source(str(path)))
    with suppress(OSError):
        if bytecode.stat().st_mtime_ns < path.stat().st_ctime_ns:
            bytecode.unlink()
            return True
    return False


def _installed(top: str) -> ModuleSpec | None:
    """Where a new import would find it. `importlib.util.find_spec` would answer with what was imported earlier."""
    if top in sys.stdlib_module_names:
        return None
    for finder in sys.meta_path:
        if spec := finder.find_spec(top, None):
            return spec
    return None


def _is_library(spec: ModuleSpec) -> bool:
    places = spec.submodule_search_locations or [spec.origin or ""]
    return all(LIBRARY_FOLDERS.intersection(Path(place).parts) for place in places)


@cache
def _library_version(top: str) -> str:
    """With a checksum of the installer's list of its files, since a user's own package often keeps its version."""
    try:
        distributions = [metadata.distribution(top)]
    except metadata.PackageNotFoundError:
        distributions = [metadata.distribution(name) for name in sorted(_distribution_names().get(top, []))]
    versions = []
    for distribution in distributions:
        lines = (distribution.read_text("RECORD") or "").splitlines()
        sources = sorted(line for line in lines if line.startswith(top) and ".py," in line)
        versions.append(f"{distribution.version} ({checksum(sources)[:8]})")
    return ", ".join(versions)


_distribution_names = cache(metadata.packages_distributions)


def _absolute(name: str, package: str) -> str:
    dots = len(name) - len(name.lstrip("."))
    if not dots:
        return name
    return f"{package.rsplit('.', dots - 1)[0]}.{name[dots:]}".rstrip(".")


@lru_cache(maxsize=1024)
def _needs(source: bytes) -> _Needs:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return _Needs([], [], is_complete=True)  # Importing it will say what is wrong.
    modules = []
    scripts = []
    is_complete = True
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                modules += [alias.name for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                prefix = "." * level + (f"{module}." if module else "")
                modules += [prefix + alias.name for alias in names]
            case ast.Assign(targets=[ast.Name(id="__all__")], value=ast.List(elts=names) | ast.Tuple(elts=names)):
                # `from package import *` imports the modules that are listed here.
                modules += [f".{name.value!s}" for name in names if isinstance(name, ast.Constant)]
            case ast.Constant(value=str(text)) if text.lower().endswith(SCRIPT_SUFFIXES):
                scripts.append(text)
            case ast.Attribute(value=ast.Name(id="sys"), attr="path"):
                is_complete = False
            case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called), args=arguments):
                first = arguments[0] if arguments else None
                if called in IMPORTERS_BY_NAME and isinstance(first, ast.Constant) and len(arguments) == 1:
                    modules.append(str(first.value))
                elif called in IMPORTERS_BY_NAME | OTHER_LOADERS:
                    is_complete = False
    return _Needs(modules, scripts, is_complete)


def _modules_under(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if _may_hold_source(Path(folder, name)))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


def _may_hold_source(folder: Path) -> bool:
    if folder.name.startswith(".") or any((folder / mark).exists() for mark in ENVIRONMENT_MARKS):
        return False
    return folder.name not in OUTPUT_FOLDERS or (folder / "__init__.py").exists()
