"""MLflow's dashboard, for this machine only."""

import os
import socket
import sys
from typing import NoReturn

from genefill.support.errors import Refusal
from genefill.tracking import location


def serve(uri: str | None, port: int) -> NoReturn:
    """Become the server. With one worker and no job runner it starts twice as fast, in a sixth of the memory."""
    uri = location.resolved(uri)
    if uri.startswith("http"):
        raise Refusal(f"the runs are on a server, which has its own dashboard: open {location.shown(uri)}")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise Refusal(f"port {port} is taken or not allowed; choose another with --port") from None

    from genefill.tracking.store import connect

    connect(uri, create=True)
    print(f"Starting the dashboard at http://127.0.0.1:{port} for {location.shown(uri)}", flush=True)
    command = ["-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    if file := location.database(uri):
        command += ["--artifacts-destination", str(file.parent / "served")]
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    os.execve(sys.executable, [sys.executable, *command], os.environ | settings)
