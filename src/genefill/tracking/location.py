"""Where a store is, and how a store on disk survives being moved."""

import os
import re
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote, urlparse

SQLITE = "sqlite:///"


def resolved(uri: str | None) -> str:
    """An address that means the same from any folder. A plain folder stands for the mlflow.db in it."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns"
    if uri.startswith("file:"):
        uri = unquote(urlparse(uri).path)
    if "://" in uri and not uri.startswith(SQLITE):
        return uri
    path = database(uri) or Path(uri).expanduser()
    path = path if uri.startswith(SQLITE) or path.suffix == ".db" else path / "mlflow.db"
    return SQLITE + re.sub(r"[?%]", lambda mark: quote(mark[0]), str(path.resolve()))


def database(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix(SQLITE).partition("?")[0])) if uri.startswith(SQLITE) else None


def shown(uri: str) -> str:
    """Without a password."""
    return str(database(uri) or re.sub(r"//[^/]*@", "//", uri))


def artifact_location(file: Path, experiment: str) -> str:
    return (file.parent / "artifacts" / sha256(experiment.encode()).hexdigest()[:16]).as_uri()


def follow_move(file: Path) -> None:
    """MLflow stores absolute paths. Point them at the artifacts that now lie beside the database."""
    with closing(sqlite3.connect(file, timeout=60)) as connection, connection:
        experiments = connection.execute("SELECT experiment_id, artifact_location FROM experiments")
        for number, old in experiments.fetchall():
            if ours := re.fullmatch(r"file://.*/artifacts/([0-9a-f]{16})", old or ""):
                new = (file.parent / "artifacts" / ours[1]).as_uri()
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")) * (new != old):
                    connection.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?",
                        (old, new, number),
                    )
