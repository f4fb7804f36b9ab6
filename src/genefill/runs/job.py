"""One run's resolved config, as plain data that can be sent to another process."""

import re
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

GROUPS = ("dataset", "missingness", "solver")
"""The config groups from which every run has exactly one file."""

DEFAULT_EXPERIMENT = "genefill"
"""The MLflow experiment of a run that names none."""

LONGEST_SLUG = 60
"""Characters of a name that go into a file's name, which has other parts too and may not exceed 255 bytes."""


@dataclass(frozen=True)
class Job:
    """What to run, and where to record it.

    Attributes:
        config: All that decides the result: the three groups, the scorers and the seed.
        names: The name of each group's YAML file.
        experiment, uri: The MLflow experiment and its store. ``None`` is the default store.
        figures: Whether the scorers' figures are drawn.
        swept: The overrides that set this job apart in its sweep, other than its groups and seed.
        config_dir: The user's folder, from which plug-ins are imported.
        overridden: The options that the command or its grid sets, as text by key.
        title: The run's name in MLflow. Unlike `name`, it depends on the other jobs of the command.
        time_limit: The seconds after which the run is stopped, if any.
        origin: The id of the run that this one repeats, if it is a rerun.
        outputs: Where a single run makes its folder.
    """

    config: dict[str, Any]
    names: dict[str, str]
    experiment: str = DEFAULT_EXPERIMENT
    uri: str | None = None
    figures: bool = True
    swept: tuple[str, ...] = ()
    config_dir: Path | None = None
    overridden: dict[str, str] = field(default_factory=dict)
    title: str = ""
    time_limit: float | None = None
    origin: str | None = None
    outputs: Path = Path("outputs")

    @property
    def params(self) -> dict[str, Any]:
        """The config with each group's name in it, which the dashboard can then group and plot by."""
        named_groups = {group: {"name": self.names[group], **self.config[group]} for group in GROUPS}
        return self.config | named_groups

    @property
    def name(self) -> str:
        """Such as "esp cross knn neighbours=5 seed=0". Regression baselines know their runs by it."""
        return " ".join([*self.names.values(), *self.swept, f"seed={self.config['seed']}"])

    @property
    def dataset_name(self) -> str:
        """The name of the user's file, or else of the dataset's config."""
        return Path(str(self.config["dataset"].get("path") or self.names["dataset"])).name


def new_folder(experiment: str, name: str, outputs: Path = Path("outputs")) -> Path:
    """A path under `outputs` that no other command will choose."""
    now = time.strftime("%Y%m%d-%H%M%S")
    return outputs.absolute() / slug(experiment) / f"{now}-{slug(name)}-{secrets.token_hex(4)}"


def slug(text: str) -> str:
    """The text's words joined by hyphens, which is safe in a file's name."""
    hyphenated = re.sub(r"\W+", "-", text).strip("-")
    return hyphenated[:LONGEST_SLUG] or "run"
