"""One run in a store, from its start to its end or its failure."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from genefill.support.errors import one_line, stopping_on_sigterm
from genefill.tracking import markdown, tag_names, unsent
from genefill.tracking.errors import StoreError
from genefill.tracking.processes import HEARTBEAT_SECONDS, this_process

if TYPE_CHECKING:
    from genefill.tracking.store import Store

FORMAT = "1"
"""The version of what a run holds. docs/runs.md describes it."""

HISTORY_POINTS = 100
"""The most points of the objective's history that are logged: enough for a curve, and each is a row in the store."""

LONGEST_NAME = 250
"""MLflow's limit on the characters in a key, and the width of its column for a run's name."""

LONGEST_PARAMETER = 6000
"""MLflow's limit on the characters in a parameter's value."""

DIGEST_DIGITS = 8
"""The digits of the data's checksum that the dashboard shows after a dataset's name, as for MLflow's own datasets."""


class Recording:
    """Sends one run to a store. A store that fails doesn't stop the work.

    Args:
        store: The store, or the error that was met in opening it.

    Attributes:
        lost: The store's first failure. After it, nothing is sent but one attempt to end the run.
        run_id: MLflow's id of the run. It is empty until the run has started.
    """

    def __init__(self, store: Store | StoreError) -> None:
        self._store = None if isinstance(store, StoreError) else store
        self.lost = store if isinstance(store, StoreError) else None
        self.run_id = ""
        self._is_open = False
        self._transcript = unsent.Transcript()

    @contextmanager
    def running(self, name: str, tags: Mapping[str, str], resumed: str | None = None) -> Iterator[None]:
        """Start a run, or reopen the one whose id is `resumed`. It ends FINISHED, FAILED or KILLED with the block."""
        tags = {_valid_key(key): value for key, value in tags.items()}
        self._transcript = unsent.Transcript(name, dict(tags))
        tags |= {tag_names.OWNER: this_process(), tag_names.FORMAT: FORMAT}
        with stopping_on_sigterm():
            try:
                if resumed:
                    self._reopen(resumed, tags)
                else:
                    self._create(name, tags)
                self._is_open = bool(self.run_id)
                yield
            except KeyboardInterrupt as interruption:
                self.end("KILLED", str(interruption) or "interrupted with Ctrl-C")
                raise
            except BaseException as error:
                self.end("FAILED", one_line(error))
                raise
            self.end("FINISHED")

    def end(self, status: str, cause: str | None = None) -> None:
        """End the run, unless it has ended already. A run whose record has gaps is never FINISHED."""
        if not self._is_open:
            return
        self._is_open = False
        earlier_failure = self.lost
        if earlier_failure and not cause:
            status = "FAILED"
            cause = str(earlier_failure)

        # The store may be back, so this is sent even after a failure.
        self.lost = None
        self._send(lambda store: store.end(self.run_id, status, cause))
        if earlier_failure:
            self.lost = earlier_failure

    def confirm(self, folder: Path) -> None:
        """Raise if the store was lost, saying where the results are. A run that has a key is kept to be sent later."""
        if not self.lost:
            return
        if self._transcript.tags.get(tag_names.KEY):
            unsent.keep(self._transcript, folder)
        raise StoreError(f"{self.lost}; the results are in {folder}")

    def replay(self, transcript: unsent.Transcript, folder: Path, parent: str | None) -> None:
        """Record a run that a lost store never got, as a child of `parent` or on its own. Raises if this fails too."""
        tags = {key: value for key, value in transcript.tags.items() if key != tag_names.PARENT}
        if parent:
            tags[tag_names.PARENT] = parent
        with self.running(transcript.name, tags):
            self._log_batch(transcript.metrics, transcript.params, {})
            if transcript.dataset:
                self.log_dataset(*transcript.dataset)
            self.attach([folder / name for name in transcript.files])
        if self.lost:
            raise StoreError(f"{self.lost}; the results are in {folder}")

    def log(
        self,
        *,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        tags: Mapping[str, str] | None = None,
        history: np.ndarray | None = None,
    ) -> None:
        """Send these in one batch. Nested `params` are flattened, and `history` becomes the metric `objective`."""
        points = [(name, float(value), 0) for name, value in (metrics or {}).items()]
        if history is not None:
            points += [("objective", float(history[step]), step) for step in _logged_steps(len(history))]
        self._log_batch(points, flattened(params or {}), tags or {})

    def _log_batch(
        self, points: Sequence[tuple[str, float, int]], params: Mapping[str, str], tags: Mapping[str, str]
    ) -> None:
        self._transcript.metrics += points
        self._transcript.params |= params
        self._transcript.tags |= tags
        valid_points = [(_valid_key(name), _finite_or_nan(value), step) for name, value, step in points]
        valid_params = {_valid_key(name): value[:LONGEST_PARAMETER] for name, value in params.items()}
        valid_tags = {_valid_key(name): value for name, value in tags.items()}
        self._send(lambda store: store.log_batch(self.run_id, valid_points, valid_params, valid_tags))

    def log_dataset(self, name: str, checksum: str) -> None:
        """Fill the dashboard's Dataset column."""
        self._transcript.dataset = (name, checksum)
        self._send(lambda store: store.log_dataset(self.run_id, name[:LONGEST_NAME], checksum[:DIGEST_DIGITS]))

    def log_notes(self, notes: Sequence[str]) -> None:
        """Show the notes as the run's description."""
        if notes:
            self.log(tags={tag_names.DESCRIPTION: markdown.within_limit([markdown.bullets(notes)])})

    def attach(self, paths: list[Path], folder: str | None = None) -> None:
        """Send files as the run's artifacts."""
        self._transcript.files += [path.name for path in paths]

        def send_files(store: Store) -> None:
            for path in paths:
                store.attach(self.run_id, path.absolute(), folder)

        self._send(send_files)

    def tag_of(self, run_id: str, key: str) -> str | None:
        """A tag of any run in the store. It is None if the run lacks it, or if the store is lost."""
        return self._send(lambda store: store.tags_of(run_id).get(key))

    @contextmanager
    def beating(self) -> Iterator[None]:
        """While the block runs, show other machines that this run is alive."""
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(HEARTBEAT_SECONDS):
                self._send_heartbeat()

        self.log(tags={tag_names.HEARTBEAT: str(time.time())})
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _create(self, name: str, tags: Mapping[str, str]) -> None:
        self.run_id = self._send(lambda store: store.create_run(name[:LONGEST_NAME], dict(tags))) or ""

    def _reopen(self, run_id: str, tags: Mapping[str, str]) -> None:
        self.run_id = run_id
        self.log(tags=tags)
        self._send(lambda store: store.reopen(run_id))

    def _send_heartbeat(self) -> None:
        """A beat that is missed leaves no gap in the record, so it doesn't count as losing the store."""
        if self._store:
            with suppress(StoreError):
                self._store.set_tag(self.run_id, tag_names.HEARTBEAT, str(time.time()))

    def _send[Answer](self, request: Callable[[Store], Answer]) -> Answer | None:
        """Make the request, unless the store is lost. If it fails, the store is lost from then on."""
        if self._store is None or self.lost:
            return None
        try:
            return request(self._store)
        except StoreError as error:
            self.lost = error
            return None


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """A nested config as text under dotted keys, such as "solver.penalty"."""
    flat: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = str(value)
    return flat


def _logged_steps(step_count: int) -> list[int]:
    """Evenly spaced steps, from the first to the last."""
    if step_count == 0:
        return []
    steps = np.linspace(0, step_count - 1, HISTORY_POINTS).round().astype(int)
    return np.unique(steps).tolist()


def _finite_or_nan(value: float) -> float:
    """MLflow would store infinity as 1.8e308, which looks like a score."""
    return float(value) if np.isfinite(value) else np.nan


def _valid_key(name: str) -> str:
    """The name with "_" for each character that MLflow might reject."""
    return re.sub(r"[^\w\-. ]", "_", name).strip(".")[:LONGEST_NAME]
