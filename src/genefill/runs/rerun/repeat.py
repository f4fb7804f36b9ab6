"""Make a job of a recorded run, and run it where its relative paths mean what they meant."""

from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from genefill.runs.hydra.composer import Composer
from genefill.runs.job import GROUPS, Job
from genefill.runs.pipeline import Result, execute
from genefill.runs.rerun.differences import Differences
from genefill.runs.rerun.stored_config import stored_config
from genefill.runs.rerun.vetting import Code, unknown_code
from genefill.support.errors import Refusal
from genefill.tracking import tag_names
from genefill.tracking.lookup import FoundRun
from genefill.tracking.store import talking_to


@dataclass(frozen=True)
class Repeat:
    """A recorded run, ready to be run again in its own store and experiment.

    Attributes:
        outside_code: What it will execute that isn't packaged.
        notes: Sentences on how the job was made.
    """

    original: FoundRun
    job: Job
    working_folder: Path
    outside_code: list[Code]
    notes: list[str]

    @classmethod
    def of(cls, original: FoundRun, config_dir: str | Path | None = None, trust: bool = False) -> Self:
        """Without `trust`, the run may execute only what the package's files name, or those in `config_dir`."""
        tags = original.run.data.tags
        config, notes = stored_config(original)
        outside_code = unknown_code(config, Composer())
        recorded_folder = tags.get(tag_names.CONFIG_FOLDER)
        if trust and not config_dir and recorded_folder and Path(recorded_folder).is_dir():
            config_dir = recorded_folder
        composer = Composer(config_dir)
        if outside_code and not trust:
            _refuse_unknown(unknown_code(config, composer), None if config_dir else recorded_folder)

        job = Job(
            config=config,
            names={group: tags[f"genefill.{group}"] for group in GROUPS},
            experiment=original.experiment,
            uri=original.uri,
            figures=tag_names.PARENT not in tags,
            config_dir=composer.folder,
            title=original.run.info.run_name,
            origin=original.run.info.run_id,
            outputs=Path("outputs").absolute(),
        )
        working_folder, notes_on_folder = _working_folder(tags.get(tag_names.WORKING_FOLDER), trust)
        return cls(original, job, working_folder, outside_code, notes + notes_on_folder)

    def run(self) -> tuple[Result, Differences]:
        with chdir(self.working_folder):
            result = execute(self.job)
        with talking_to(self.original.uri):
            repeated = self.original.client.get_run(result.run_id)
        return result, Differences.between(self.original.run, repeated)


def _refuse_unknown(code: list[Code], recorded_folder: str | None) -> None:
    if not code:
        return
    remedy = "name the folder of your configs with --config-dir"
    if recorded_folder:
        remedy += f" (the run's was {recorded_folder!r})"
    shown = " and ".join(map(str, code))
    raise Refusal(f"the run would execute {shown}, which no config here names; {remedy}, or accept that with --trust")


def _working_folder(recorded: str | None, trust: bool) -> tuple[Path, list[str]]:
    """Programs are looked for in the working folder, so one that belongs to someone else needs trust too."""
    here = Path.cwd()
    if recorded is None or Path(recorded) == here:
        return here, []
    folder = Path(recorded)
    if not folder.is_dir():
        return here, [f"its working folder {recorded!r} is gone, so relative paths start here"]
    if not trust and folder.stat().st_uid != Path.home().stat().st_uid:
        return here, [f"its working folder {recorded!r} isn't yours, so without --trust relative paths start here"]
    return folder, [f"relative paths start at its working folder, {recorded!r}"]
