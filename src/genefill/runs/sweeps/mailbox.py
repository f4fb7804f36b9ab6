"""Pass tasks to workers, and their outcomes back, as files. Outcomes then survive a launcher that gives up."""

import os
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from genefill.io.results import atomically
from genefill.runs.sweeps.worker import Outcome, Task, work
from genefill.tracking.processes import is_alive

POLL_SECONDS = 0.5
"""How often the folder is listed for new outcomes. Only the progress bar depends on it."""


@dataclass(frozen=True)
class Mailbox:
    """A folder that the leader and the workers share. Task N is in N.task, then N.begun appears, and then N.done."""

    folder: Path

    def post(self, tasks: list[Task]) -> None:
        """Write the tasks, numbered from 0."""
        self.folder.mkdir(parents=True)
        for number, task in enumerate(tasks):
            self._file(number, "task").write_bytes(pickle.dumps(task))

    def work_on(self, number: int) -> None:
        """In a worker, run one task and leave its outcome. An interrupted task leaves none."""
        task = pickle.loads(self._file(number, "task").read_bytes())
        # The leader was killed, and its pool would otherwise go on through the whole queue.
        if is_alive(task.leader) is False:
            os._exit(1)
        self._file(number, "begun").touch()
        with suppress(KeyboardInterrupt), atomically(self._file(number, "done")) as unfinished:
            unfinished.write_bytes(pickle.dumps(work(task)))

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

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _file(self, number: int, stage: str) -> Path:
        return self.folder / f"{number}.{stage}"
