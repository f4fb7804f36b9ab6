"""Where a store is, and how a store on disk survives being moved."""

import os
import re
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote, urlparse

SQLITE = "sqlite:///"
"""What precedes the file's path in the address of a SQLite database."""

HOSTED = re.compile(r"databricks(-uc)?($|:)|arn:")
"""How the address of a store on Databricks or SageMaker starts. It need have no "://", and yet is no folder."""

FOLDER_DIGITS = 16
"""An experiment's artifacts are in a folder named by this many digits of its name's hash, so any name is safe."""

BUSY_TIMEOUT_SECONDS = 60
"""How long to wait for a database that another process is writing to."""


def resolved(uri: str | None) -> str:
    """An address that means the same from any folder. A plain folder stands for the mlflow.db in it."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns"
    if uri.startswith("file:"):
        from urllib.request import url2pathname  # It is slow to import. On Windows it turns /C:/runs into C:\runs.

        uri = url2pathname(urlparse(uri).path)

    file = database(uri)
    if file is None:
        if "://" in uri or HOSTED.match(uri):
            return uri
        file = Path(uri).expanduser()
        if file.suffix != ".db":
            file = file / "mlflow.db"
    # In an address, "%" would start an escape and "?" the options.
    return SQLITE + str(file.resolve()).replace("%", "%25").replace("?", "%3F")


def database(uri: str) -> Path | None:
    """The file of a SQLite store, and None for any other kind of store."""
    if not uri.startswith(SQLITE):
        return None
    path, _, _options = uri.removeprefix(SQLITE).partition("?")
    return Path(unquote(path))


def shown(uri: str) -> str:
    """The store's place for a message: its file, or else its address without a user name, password or options."""
    file = database(uri)
    if file:
        return str(file)
    # A database's options may hold its password, as in "?password=".
    return re.sub(r"//.*@", "//", uri).partition("?")[0]


def has_secret(uri: str) -> bool:
    """Whether the address may hold a password, and so must never be written down."""
    return database(uri) is None and shown(uri) != uri


def without_secret(text: str, uri: str) -> str:
    """A library's message, less what it quotes of the address's secrets."""
    text = text.replace(uri.rstrip("/"), shown(uri))
    if not has_secret(uri):
        return text
    passwords = re.findall(r"//[^:]*:(.+)@", uri) + re.findall(r"(?i)(?:password|pwd|token|secret)=([^&]+)", uri)
    for password in passwords:
        # An address's parser takes a password to end at any of these, and its error then quotes only a part.
        for part in [password, unquote(password), *re.split(r"[/?#@]", password)]:
            if part:
                text = re.sub(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", "***", text)
    return text


def artifact_location(file: Path, experiment: str) -> str:
    """The address of the folder, beside the database, for an experiment's artifacts."""
    return _beside(file, sha256(experiment.encode()).hexdigest()[:FOLDER_DIGITS])


def follow_move(file: Path) -> None:
    """MLflow stores absolute paths. Point them at the artifacts that now lie beside the database."""
    with closing(sqlite3.connect(file, timeout=BUSY_TIMEOUT_SECONDS)) as connection, connection:
        experiments = connection.execute("SELECT experiment_id, artifact_location FROM experiments").fetchall()
        for experiment_id, old in experiments:
            made_by_genefill = re.fullmatch(rf"file://.*/artifacts/([0-9a-f]{{{FOLDER_DIGITS}}})", old or "")
            if not made_by_genefill:
                continue
            new = _beside(file, made_by_genefill[1])
            if new != old:
                _replace_location(connection, experiment_id, old, new)


def _beside(file: Path, folder_name: str) -> str:
    return (file.parent / "artifacts" / folder_name).as_uri()


def _replace_location(connection: sqlite3.Connection, experiment_id: int, old: str, new: str) -> None:
    for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
        statement = f"UPDATE {table} SET {column} = replace({column}, ?, ?) WHERE experiment_id = ?"
        connection.execute(statement, (old, new, experiment_id))
