"""Find one run in a whole store, and read its artifacts."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mlflow import MlflowClient

from genefill.support.display import listed
from genefill.support.errors import Refusal
from genefill.tracking import location
from genefill.tracking.store import StoredRun, connect, talking_to

MOST_MATCHES_SHOWN = 3
"""Enough to show how ids that start alike go on."""


@dataclass(frozen=True)
class FoundRun:
    """A run, with the name of its experiment and the resolved address of its store."""

    run: StoredRun
    experiment: str
    uri: str
    client: MlflowClient

    @classmethod
    def by_id(cls, start_of_id: str, uri: str | None) -> Self:
        """The one run whose id starts so. Deleted runs don't count."""
        if not re.fullmatch("[0-9a-fA-F]{1,32}", start_of_id):
            raise Refusal(f"{start_of_id!r} is not a run's id, which has up to 32 hexadecimal digits")
        uri = location.resolved(uri)
        client = connect(uri, create=False)
        with talking_to(uri):
            experiments = _experiment_names(client)
            where = f"attributes.run_id LIKE '{start_of_id.lower()}%'"
            runs = client.search_runs(list(experiments), where, max_results=MOST_MATCHES_SHOWN)
        if not runs:
            raise Refusal(f"no run in {location.shown(uri)} has the id {start_of_id}; name another store with --uri")
        if len(runs) > 1:
            raise Refusal(f"several ids start with {start_of_id}, such as {listed(run.info.run_id for run in runs)}")
        return cls(runs[0], experiments[runs[0].info.experiment_id], uri, client)

    def artifact_text(self, name: str) -> str | None:
        """It is None if the run has no such artifact."""
        run_id = self.run.info.run_id
        with talking_to(self.uri), tempfile.TemporaryDirectory() as folder:
            if name not in [artifact.path for artifact in self.client.list_artifacts(run_id)]:
                return None
            return Path(self.client.download_artifacts(run_id, name, folder)).read_text(encoding="utf-8")


def _experiment_names(client: MlflowClient) -> dict[str, str]:
    """By id."""
    names: dict[str, str] = {}
    page_token = None
    while True:
        page = client.search_experiments(page_token=page_token)
        names |= {experiment.experiment_id: experiment.name for experiment in page}
        page_token = page.token
        if not page_token:
            return names
