"""Keep on disk what a lost store never got, so that a later command can send it."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock

from genefill.data.checksum import file_checksum
from genefill.io.results import atomically
from genefill.tracking import tag_names

FOLDER = ".unsent"
"""It lies beside the folders of the runs, and has a file for each, named by the run's key."""


@dataclass
class Transcript:
    """All that a run told its store. It has neither the store's address nor its errors, which may hold a password.

    Attributes:
        metrics: The name, value and step of each point.
        dataset: Its name and checksum.
        files: The names of the artifacts, which are in the run's folder.
    """

    name: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    metrics: list[tuple[str, float, int]] = field(default_factory=list)
    dataset: tuple[str, str] | None = None
    files: list[str] = field(default_factory=list)


def keep(transcript: Transcript, run_folder: Path) -> None:
    path = run_folder.parent / FOLDER / f"{transcript.tags[tag_names.KEY]}.json"
    path.parent.mkdir(exist_ok=True)
    checksums = {name: file_checksum(run_folder / name) for name in transcript.files}
    with atomically(path) as unfinished:
        kept = {"folder": run_folder.name, "checksums": checksums, "transcript": asdict(transcript)}
        unfinished.write_text(json.dumps(kept))


def find(experiment_folder: Path, keys: Collection[str]) -> list[Path]:
    """The transcripts with these keys, of single runs and of sweeps. Each file's stem is its key."""
    paths = [*experiment_folder.glob(f"{FOLDER}/*.json"), *experiment_folder.glob(f"*/{FOLDER}/*.json")]
    return sorted(path for path in paths if path.stem in keys)


@contextmanager
def taken(path: Path) -> Iterator[tuple[Transcript, Path] | None]:
    """The transcript and its run's folder, for one command at a time. It is removed if the block ends well.

    It is None if another command has sent it, or if it or one of its artifacts is no longer as it was written.
    """
    with FileLock(path.parent / "lock"):
        yield _read(path)
        path.unlink(missing_ok=True)


def _read(path: Path) -> tuple[Transcript, Path] | None:
    try:
        kept = json.loads(path.read_text())
        folder = path.parents[1] / kept["folder"]
        if all(file_checksum(folder / name) == written for name, written in kept["checksums"].items()):
            return Transcript(**kept["transcript"]), folder
    except OSError, ValueError, KeyError, TypeError:
        return None
    return None
