"""One run's resolved config, as plain data that can be sent to another process."""

import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GROUPS = ("dataset", "missingness", "solver")


@dataclass(frozen=True)
class Job:
    """What to run, and where to record it.

    Attributes:
        config: All that decides the result: the three groups, the scorers and the seed.
        names: The name of each group's YAML file.
        swept: The overrides that set this job apart in its sweep, other than its groups and seed.
        config_dir: The user's folder, from which plug-ins are imported.
    """

    config: dict[str, Any]
    names: dict[str, str]
    experiment: str = "genefill"
    uri: str | None = None
    figures: bool = True
    swept: tuple[str, ...] = ()
    config_dir: Path | None = None

    @property
    def params(self) -> dict[str, Any]:
        """The config with each group's name in it, which the dashboard can then group and plot by."""
        return self.config | {group: {"name": self.names[group], **self.config[group]} for group in GROUPS}

    @property
    def name(self) -> str:
        return " ".join([*self.names.values(), *self.swept, f"seed={self.config['seed']}"])


def new_folder(experiment: str, name: str) -> Path:
    """A path under outputs/ that no other command will choose."""
    unique = f"{time.strftime('%Y%m%d-%H%M%S')}-{slug(name)}-{secrets.token_hex(4)}"
    return Path.cwd() / "outputs" / slug(experiment) / unique


def slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:60] or "run"
