"""The user's own folder of configs, and the modules and files that those name."""

import sys
from contextlib import suppress
from contextvars import ContextVar
from importlib.resources import files
from pathlib import Path

_CURRENT: ContextVar[Path | None] = ContextVar("config_folder", default=None)
_added_to_path: list[str] = []


def use_config_folder(folder: Path | None) -> None:
    """From now on a `_target_` may name a module in this folder, and a config may name a file in it."""
    _CURRENT.set(folder)
    if folder and str(folder) not in sys.path:
        # An earlier folder's modules would hide this one's that have the same names.
        sys.path[:] = [entry for entry in sys.path if entry not in _added_to_path]
        _added_to_path[:] = [str(folder)]
        sys.path.append(str(folder))


def config_folders() -> list[Path]:
    """The user's, if there is one, and then the packaged one."""
    packaged = Path(str(files("genefill.conf")))
    own = _CURRENT.get()
    return [own, packaged] if own else [packaged]


def find_file(name: str) -> Path | None:
    """The file that a config names, in a config folder or else in the working folder."""
    for folder in [*config_folders(), Path.cwd()]:
        # Text that is no path at all, such as a script, may be too long for one or start with an unknown ~user.
        with suppress(OSError, RuntimeError):
            path = folder / Path(name).expanduser()
            if path.is_file():
                return path.absolute()
    return None
