import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", deadline=None, derandomize=True, database=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

if os.environ.get("GENEFILL_DATA"):  # tests change the working folder
    os.environ["GENEFILL_DATA"] = str(Path(os.environ["GENEFILL_DATA"]).resolve())


@pytest.fixture
def real_data():
    if not os.environ.get("GENEFILL_DATA"):
        pytest.skip("needs the published data: set GENEFILL_DATA")
    return Path(os.environ["GENEFILL_DATA"])


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("GENEFILL_TRACEBACK", raising=False)


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    from genefill.tracking.store import Store

    folder = tmp_path_factory.mktemp("store")
    Store(str(folder), "Default")
    return folder / "mlflow.db"


@pytest.fixture
def runs(tmp_path, _empty_database):
    """Puts a real store in mlruns/, and gives a function that lists an experiment's runs."""
    from genefill.tracking.store import Store

    (tmp_path / "mlruns").mkdir()
    shutil.copy(_empty_database, tmp_path / "mlruns")
    return lambda experiment="genefill", where="": Store(None, experiment).runs(where)


@pytest.fixture
def cli(runs, capsys):
    """Runs a command in this process, and gives its status and all that it printed."""
    from genefill.cli.main import main

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return call


@pytest.fixture
def spawn():
    """Starts a command in its own process."""
    started = []

    def start(*arguments, **more):
        command = [sys.executable, "-m", "genefill", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **more))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """A user's folder with the solver `toy`, which files in the working folder steer."""
    folder = tmp_path / "mine"
    (folder / "solver").mkdir(parents=True)
    (folder / "solver" / "toy.yaml").write_text("_target_: toy_solver.Toy\n")
    shutil.copy(Path(__file__).parent / "reference" / "toy_solver.py", folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "toy_solver", raising=False)
    return folder
