"""MLflow's dashboard, for this machine only."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import psutil
import requests

from genefill.support.errors import Refusal
from genefill.tracking import location, tag_names
from genefill.tracking.store import connect, talking_to

LOOPBACK = "127.0.0.1"
"""The dashboard has no login, so it listens where no other machine can reach it."""

POLL_SECONDS = 0.2
"""The time between asking whether the server is up. It takes several seconds to start."""

SHOW_RUNS = "?workflowType=machine_learning"
"""Without this, a browser that is new to the dashboard is shown an experiment's traces, of which there are none."""

IS_PUBLISHED = f"tags.`{tag_names.REPORT}` != ''"
"""Finds the sweeps that have a leaderboard and a report."""

MOST_EXPERIMENTS_LINKED = 8
"""The dashboard's own list has the rest."""


class Link(NamedTuple):
    """A page of the dashboard. `path` follows the server's address."""

    what: str
    path: str


class _Latest(NamedTuple):
    start_time: int
    links: list[Link]


def links_to_runs(uri: str) -> list[Link]:
    """For each experiment that has runs, latest first: its latest sweep's leaderboard and report, and its runs."""
    client = connect(uri, create=True)
    experiments = []
    with talking_to(uri):
        for experiment in client.search_experiments():
            ids = [experiment.experiment_id]
            latest_runs = client.search_runs(ids, max_results=1)
            if not latest_runs:
                continue
            runs_path = f"/#/experiments/{experiment.experiment_id}/runs"
            links = []
            for sweep in client.search_runs(ids, IS_PUBLISHED, max_results=1, order_by=["attributes.end_time DESC"]):
                sweep_path = f"{runs_path}/{sweep.info.run_id}"
                report_path = f"{sweep_path}/artifacts/{sweep.data.tags[tag_names.REPORT]}"
                links.append(Link(f"{experiment.name}, leaderboard", sweep_path + SHOW_RUNS))
                links.append(Link(f"{experiment.name}, report", report_path + SHOW_RUNS))
            links.append(Link(f"{experiment.name}, all runs", runs_path + SHOW_RUNS))
            experiments.append(_Latest(latest_runs[0].info.start_time, links))
    latest_first = sorted(experiments, reverse=True)[:MOST_EXPERIMENTS_LINKED]
    return [link for experiment in latest_first for link in experiment.links]


def check_can_serve(uri: str, port: int) -> None:
    if uri.startswith("http") or location.HOSTED.match(uri):
        raise Refusal(f"the runs are on a server, which has its own dashboard: open {location.shown(uri)}")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError, OverflowError:
        raise Refusal(f"port {port} is taken or not allowed; choose another with --port") from None


@contextmanager
def serving(uri: str, port: int) -> Iterator[str]:
    """Start MLflow's server, and give its address once it answers. After the block, wait until it is stopped."""
    # With one worker and no job runner, the server starts twice as fast, in a sixth of the memory.
    command = [sys.executable, "-m", "mlflow", "server", "--host", LOOPBACK, "--port", str(port), "--workers", "1"]
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    database = location.database(uri)
    if database:
        command += ["--artifacts-destination", str(database.parent / "served")]

    address = f"http://{LOOPBACK}:{port}"
    # The server logs every request, which would scroll the links off the screen.
    with TemporaryFile("w+", errors="replace") as log:
        server = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _answers(address):
                time.sleep(POLL_SECONDS)
            if server.poll() is None:
                yield address
            server.wait()
            raise OSError(f"MLflow's server stopped: {location.without_secret(_last_line(log), uri)}")
        finally:
            _stop(server)


def _answers(address: str) -> bool:
    with requests.Session() as session, suppress(requests.RequestException):
        session.trust_env = False  # A proxy can't reach this machine's own server.
        return session.get(f"{address}/health", timeout=5).ok
    return False


def _last_line(log: IO[str]) -> str:
    log.seek(0)
    return log.read().strip().rpartition("\n")[2]


def _stop(server: subprocess.Popen[bytes]) -> None:
    """The server is a tree of processes, and those below would outlive the first."""
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(server.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.terminate()
    server.terminate()
    server.wait()
