"""Pass tasks to workers, and their outcomes back, as files. Outcomes then survive a launcher that gives up."""

import os
import pickle
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from genefill.io.results import atomically
from genefill.runs.sweeps.worker import Outcome, Task, work
from genefill.support.compiled import keep_compiled
from genefill.support.errors import stopping_on_sigterm
from genefill.tracking import location
from genefill.tracking.processes import is_alive, this_process

POLL_SECONDS = 0.5
"""How often the folder is listed for new outcomes, and jobs are asked whether they have ended."""

URI_VARIABLE = "GENEFILL_WORKER_TRACKING_URI"
"""An address with a password reaches workers through their environment, and so is in no file."""


def secret_variables(tasks: list[Task]) -> dict[str, str]:
    """What must be in the environment of the workers, since the tasks' files leave it out."""
    uri = tasks[0].job.uri
    if uri and location.has_secret(uri):
        return {URI_VARIABLE: uri}
    return {}


@dataclass(frozen=True)
class Mailbox:
    """A folder that the leader and the workers share. Task N is in N.task, then N.begun appears, and then N.done."""

    folder: Path

    @contextmanager
    def holding(self, tasks: list[Task]) -> Iterator[None]:
        """Hold the tasks, numbered from 0, until the block ends. Only this user can read the folder."""
        self.folder.mkdir(mode=0o700, parents=True)
        try:
            has_secret = bool(secret_variables(tasks))
            for number, task in enumerate(tasks):
                written = _with_uri(task, None) if has_secret else task
                self._file(number, "task").write_bytes(pickle.dumps(written))
            yield
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)

    def work_on(self, number: int) -> None:
        """In a worker, run one task and leave its outcome. An interrupted task leaves none."""
        # Slurm may start a job again, as after a node fails, or start one whose sweep has been interrupted.
        if self.is_done(number) or not self.folder.exists():
            return
        task = pickle.loads(self._file(number, "task").read_bytes())
        # The leader was killed, and its pool would otherwise go on through the whole queue.
        if is_alive(task.leader) is False:
            os._exit(1)
        # With one job at a time, joblib works in the leader, which may be a Python caller's process.
        if task.leader != this_process():
            keep_compiled()
        self._file(number, "begun").touch()
        # submitit would ignore the signal with which a job is cancelled.
        with suppress(KeyboardInterrupt), stopping_on_sigterm(), atomically(self._file(number, "done")) as unfinished:
            unfinished.write_bytes(pickle.dumps(_outcome_of(task)))

    def has_begun(self, number: int) -> bool:
        return self._file(number, "begun").exists()

    def is_done(self, number: int) -> bool:
        return self._file(number, "done").exists()

    def outcome(self, number: int) -> Outcome:
        return pickle.loads(self._file(number, "done").read_bytes())

    @contextmanager
    def watching(self, on_task_end: Callable[[], Any]) -> Iterator[None]:
        """While the block runs, call `on_task_end` once for each outcome that arrives."""
        stop = threading.Event()

        def watch() -> None:
            reported = 0
            while not stop.wait(POLL_SECONDS):
                # An outcome that is still being written has a name that starts with a dot.
                arrived = len(list(self.folder.glob("[0-9]*.done")))
                while reported < arrived:
                    on_task_end()
                    reported += 1

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()

    def _file(self, number: int, stage: str) -> Path:
        return self.folder / f"{number}.{stage}"


def _outcome_of(task: Task) -> Outcome:
    """Work on a task as it was written, and give an outcome that may be written too."""
    uri = task.job.uri or os.environ.get(URI_VARIABLE)
    if uri is None:
        message = f"tracking.uri reaches workers in ${URI_VARIABLE}, and the launcher didn't pass that on"
        return Outcome(task.job, "failed", message)
    return replace(work(_with_uri(task, uri)), job=task.job)


def _with_uri(task: Task, uri: str | None) -> Task:
    return replace(task, job=replace(task.job, uri=uri))
