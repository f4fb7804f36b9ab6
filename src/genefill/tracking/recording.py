"""One run in a store, from its start to its end or its failure."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities import Metric, Param, RunTag

from genefill.support.errors import one_line, stopping_on_sigterm
from genefill.tracking.store import HEARTBEAT, HEARTBEAT_SECONDS, OWNER, Store, StoreError, owner, talking_to

FORMAT = "1"
"""The version of what a run holds, in the tag genefill.format. docs/runs.md describes it."""
HISTORY_POINTS = 100


class Recording:
    """A store that fails doesn't stop the work: the first failure is kept in `lost`, and no more is sent."""

    def __init__(self, store: Store | StoreError) -> None:
        self._store = store
        self.lost = store if isinstance(store, StoreError) else None
        self.run_id = ""
        self._open = False

    def _send(self, call: Callable[[Store], Any]) -> Any:
        if isinstance(self._store, Store) and not self.lost:
            try:
                with talking_to(self._store.uri):
                    return call(self._store)
            except StoreError as error:
                self.lost = error
        return None

    @contextmanager
    def running(self, name: str, tags: Mapping[str, str], resumed: str | None = None) -> Iterator[None]:
        """The run ends FINISHED, or FAILED or KILLED with its cause, as the block does."""
        tags = {**tags, OWNER: owner(), "genefill.format": FORMAT}
        with stopping_on_sigterm():
            try:
                if resumed:
                    self.run_id = resumed
                    self.log(tags=tags)
                    self._send(lambda store: store.client.update_run(resumed, "RUNNING"))
                else:
                    run = self._send(lambda s: s.client.create_run(s.experiment_id, None, dict(tags), name[:250]))
                    self.run_id = run.info.run_id if run else ""
                self._open = bool(self.run_id)
                yield
            except KeyboardInterrupt as stop:
                self.end("KILLED", str(stop) or "interrupted with Ctrl-C")
                raise
            except BaseException as error:
                self.end("FAILED", one_line(error))
                raise
            self.end("FINISHED")

    def end(self, status: str, cause: str | None = None) -> None:
        if self._open:
            lost, self.lost, self._open = self.lost, None, False
            status, cause = ("FAILED", str(lost)) if lost and not cause else (status, cause)
            self._send(lambda store: store.end(self.run_id, status, cause))
            self.lost = lost or self.lost

    def confirm(self, folder: Path) -> None:
        """Raise if the store was lost, saying where the results are."""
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
        now = int(time.time() * 1000)
        points = [Metric(_key(key), _finite(value), now, 0) for key, value in (metrics or {}).items()]
        if history is not None and len(history):
            steps = np.unique(np.linspace(0, len(history) - 1, HISTORY_POINTS).round().astype(int))
            points += [Metric("objective", _finite(history[step]), now, int(step)) for step in steps]
        settings = [Param(_key(key), value[:6000]) for key, value in flattened(params or {}).items()]
        labels = [RunTag(_key(key), value) for key, value in (tags or {}).items()]
        self._send(lambda store: store.client.log_batch(self.run_id, points, settings, labels))

    def attach(self, paths: list[Path], folder: str | None = None) -> None:
        for path in paths:
            self._send(lambda store, path=path: store.client.log_artifact(self.run_id, str(path), folder))  # type: ignore[misc]

    def tag_of(self, run_id: str, key: str) -> str | None:
        return self._send(lambda store: store.client.get_run(run_id).data.tags.get(key))

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Show other machines that this run is alive."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS):
                Recording(self._store)._send(lambda s: s.client.set_tag(self.run_id, HEARTBEAT, time.time()))

        self.log(tags={HEARTBEAT: str(time.time())})
        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def flattened(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": str(value)}
    return flat


def _key(name: str) -> str:
    return re.sub(r"[^\w\-. ]", "_", name).strip(".")[:250]


def _finite(value: float) -> float:
    """MLflow would store infinity as 1.8e308."""
    return float(value) if np.isfinite(value) else np.nan
