"""Fixtures for all tests. Each test runs in an empty working folder of its own."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Tests change the working folder, so a relative path would stop pointing at the data.
if os.environ.get("GENEFILL_DATA"):
    os.environ["GENEFILL_DATA"] = str(Path(os.environ["GENEFILL_DATA"]).resolve())


class Ended(NamedTuple):
    """A command's exit status, and what it printed to stdout followed by what it printed to stderr."""

    status: int
    output: str


@pytest.fixture
def real_data():
    """The folder of the published data. Without it, the test is skipped."""
    if not os.environ.get("GENEFILL_DATA"):
        pytest.skip("needs the published data: set GENEFILL_DATA")
    return Path(os.environ["GENEFILL_DATA"])


@pytest.fixture(autouse=True, scope="session")
def _shared_compiled_code(tmp_path_factory):
    """All tests, and the processes that they start, share one cache of compiled code, which is not the user's."""
    from genefill.support.compiled import VARIABLE, keep_compiled

    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    os.environ[VARIABLE] = str(folder / "compiled")
    keep_compiled()


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("GENEFILL_TRACEBACK", raising=False)


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    """Creating MLflow's tables is slow, so it is done once and tests copy the file."""
    from genefill.tracking.store import Store

    folder = tmp_path_factory.mktemp("store")
    Store(str(folder), "Default")
    return folder / "mlflow.db"


@pytest.fixture
def runs(tmp_path, _empty_database):
    """Puts a real store in mlruns/, and gives a function that lists an experiment's runs, newest first."""
    from genefill.tracking.store import Store

    (tmp_path / "mlruns").mkdir()
    shutil.copy(_empty_database, tmp_path / "mlruns")

    def list_runs(experiment="genefill", where=""):
        return Store(None, experiment).runs(where)

    return list_runs


@pytest.fixture
def cli(runs, capsys):
    """Gives a function that runs a command in this process."""
    from genefill.cli.main import main

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return Ended(status, printed.out + printed.err)

    return call


@pytest.fixture
def spawn():
    """Gives a function that starts a command in its own process. The processes are killed after the test."""
    started = []

    def start(*arguments, **popen_options):
        command = [sys.executable, "-m", "genefill", *map(str, arguments)]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen_options
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def spawn_until_hanging(spawn):
    """As `spawn`, but the function returns only once the solver `toy` hangs, or the process has ended."""

    def start(*arguments):
        process = spawn(*arguments)
        while not Path("hanging").exists() and process.poll() is None:
            time.sleep(0.05)
        return process

    return start


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """A user's config folder with the solver `toy`, which reference/toy_solver.py describes."""
    folder = tmp_path / "mine"
    (folder / "solver").mkdir(parents=True)
    (folder / "solver" / "toy.yaml").write_text("_target_: toy_solver.Toy\n")
    shutil.copy(Path(__file__).parent / "reference" / "toy_solver.py", folder)
    # A command adds the folder to sys.path and imports the solver. Neither may carry over to the next test.
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "toy_solver", raising=False)
    return folder
