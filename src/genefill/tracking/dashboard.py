"""MLflow's dashboard, for this machine only."""

import os
import socket
import sys
from typing import NoReturn

from genefill.support.errors import Refusal
from genefill.tracking import location

LOOPBACK = "127.0.0.1"
"""The dashboard has no login, so it listens where no other machine can reach it."""


def serve(uri: str | None, port: int) -> NoReturn:
    """Replace this process with MLflow's server."""
    uri = location.resolved(uri)
    if uri.startswith("http"):
        raise Refusal(f"the runs are on a server, which has its own dashboard: open {location.shown(uri)}")
    _check_port(port)

    from genefill.tracking.store import connect

    connect(uri, create=True)
    print(f"Starting the dashboard at http://{LOOPBACK}:{port} for {location.shown(uri)}", flush=True)

    # With one worker and no job runner, the server starts twice as fast, in a sixth of the memory.
    command = [sys.executable, "-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    database = location.database(uri)
    if database:
        command += ["--artifacts-destination", str(database.parent / "served")]
    os.execve(sys.executable, command, os.environ | settings)


def _check_port(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError):
        raise Refusal(f"port {port} is taken or not allowed; choose another with --port") from None
