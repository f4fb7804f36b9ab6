"""Sweeps: failures, resuming, launchers and a user's own config folder."""

import shutil
import socket
from pathlib import Path

import psutil
import pytest
import requests

from genefill.runs.hydra.composer import Composer
from genefill.tracking.store import Store

SMALL = ["dataset.genes=30", "dataset.library=40"]
FINISHED_CHILDREN = "attributes.status = 'FINISHED' and tags.`genefill.solver` != ''"
RUNNING = "attributes.status = 'RUNNING'"

USERS_MODULE = """
from genefill.scoring.base import Scores


class Hidden:
    needs = ("holdout",)

    def score(self, trial):
        return Scores({"mine": len(trial.holdout)})


class Corner:
    def mask(self, matrix, rng):
        return matrix.values == matrix.values[0, 0]
"""

USERS_EXPERIMENT = """
defaults:
  - override /missingness: corner
  - override /scorer: [hidden]
hydra:
  sweeper:
    params:
      solver: toy,mean
"""


def scores(runs):
    return sorted((run.info.run_name, run.data.metrics["rmse"]) for run in runs)


def write_matrix(header):
    rows = [f"g{number},{number}.5,2\n" for number in range(20)]
    Path("m.csv").write_text(f"{header}\n" + "".join(rows))


def append(path, text):
    path.write_text(path.read_text() + text)


def test_failures_and_misfits_do_not_stop_the_rest(cli, runs, plugins):
    command = ["run", "-m", *SMALL, "solver=toy,magic", "seed=range(3)", "-cd", plugins]
    Path("fail-1").touch()
    status, output = cli(*command)
    *children, parent = runs()
    assert status == 1
    assert "6 runs: 2 finished, 0 reused, 3 skipped, 1 failed" in output
    assert "failed: synthetic random toy seed=1: RuntimeError: planted failure" in output
    assert "takes counts" in output
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {parent.info.run_id}

    Path("fail-1").unlink()
    status, output = cli(*command)
    assert status == 0
    assert f"1 finished, 2 reused, 3 skipped, 0 failed. MLflow parent {parent.info.run_id}" in output


def test_names_start_with_what_varies():
    def titles(*overrides):
        return [job.title for job in Composer().plan(overrides, multirun=True).jobs]

    assert titles("dataset=plasma", "solver=knn,lls") == ["knn plasma random seed=0", "lls plasma random seed=0"]
    assert titles("seed=1,2")[0] == "seed=1 soft_impute random synthetic"
    assert titles("solver=knn", "solver.neighbours=3,5")[1] == "neighbours=5 knn random synthetic seed=0"


def test_a_stale_result_is_never_reused(cli, plugins):
    dataset = ["dataset=file", "dataset.path=m.csv", "dataset.kind=interactions"]
    command = ["run", "-m", *dataset, "solver=toy", "missingness.fraction=0.2", "seed=0,1", "-cd", plugins]

    def is_reused(*overrides):
        return "2 reused" in cli(*command, *overrides).output

    write_matrix("g,a,b")
    assert not is_reused()
    assert is_reused()
    assert not is_reused("resume=false")
    assert not is_reused("solver.offset=1")

    append(Path("m.csv"), "more,1,2\n")
    assert not is_reused()
    assert is_reused()

    append(plugins / "toy_solver.py", "# changed\n")
    assert not is_reused()
    assert is_reused()


def test_a_changed_prior_is_noticed(cli):
    command = ["run", "-m", "dataset=file", "dataset.path=m.csv", "dataset.networks=[n.tsv]", "solver=prior_ridge"]

    def is_reused_with(edges):
        Path("n.tsv").write_text(edges)
        return "1 reused" in cli(*command).output

    write_matrix("gene,s1,s2")
    assert not is_reused_with("g1\tg2\n")
    assert is_reused_with("g1\tg2\n")
    assert not is_reused_with("g1\tg3\n")


def test_a_killed_sweep_resumes_to_the_same_result(cli, runs, plugins, spawn_until_hanging):
    command = ["run", "-m", *SMALL, "solver=toy", "seed=range(4)", "-cd", plugins]
    Path("hang-2").touch()
    process = spawn_until_hanging(*command)
    Store(None, "genefill").close_orphans()
    assert len(runs(where=RUNNING)) == 2, "a live sweep and its child are left alone"

    process.kill()
    process.wait()
    Path("hang-2").unlink()
    assert "2 finished, 2 reused" in cli(*command).output
    assert runs(where=RUNNING) == []

    cli(*command, "tracking.experiment=unbroken")
    assert scores(runs(where=FINISHED_CHILDREN)) == scores(runs("unbroken", FINISHED_CHILDREN))


def test_joblib_on_a_new_store_matches_one_process(cli, runs, plugins, spawn):
    command = ["run", "-m", *SMALL, "solver=toy,mean", "seed=range(3)", "-cd", plugins]
    process = spawn(*command, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking.uri=new")
    assert process.wait() == 0, process.stdout.read()
    cli(*command)
    assert scores(Store("new", "genefill").runs(FINISHED_CHILDREN)) == scores(runs(where=FINISHED_CHILDREN))


def test_submitit_logs_to_the_server_that_ui_starts(runs, spawn):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    server = spawn("ui", "--port", port)
    try:
        assert "Starting" in server.stdout.readline()
        assert "has no runs yet" in server.stdout.readline()
        assert "MLflow" in requests.get(uri, timeout=60).text
        overrides = ["solver=mean", "seed=0,1", "hydra/launcher=submitit_local", f"tracking.uri={uri}"]
        process = spawn("run", "-m", *SMALL, *overrides)
        assert process.wait() == 0, process.stdout.read()
        store = Store(uri, "genefill")
        artifact_counts = [len(store.client.list_artifacts(run.info.run_id)) for run in store.runs(FINISHED_CHILDREN)]
        assert artifact_counts == [3, 3]
    finally:
        workers = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
    assert server.wait() == 0
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_users_experiment_sweeps_its_own_scorer_and_pattern(cli, runs, plugins):
    files = {
        "extras.py": USERS_MODULE,
        "scorer/hidden.yaml": "_target_: extras.Hidden",
        "missingness/corner.yaml": "_target_: extras.Corner",
        "experiment/study.yaml": USERS_EXPERIMENT,
    }
    for name, text in files.items():
        (plugins / name).parent.mkdir(exist_ok=True)
        (plugins / name).write_text(text)
    assert cli("run", "experiment=study", "-cd", plugins).status == 0
    assert [run.data.metrics["mine"] for run in runs("study", FINISHED_CHILDREN)] == [1, 1]


@pytest.mark.parametrize("name", ["solver/mean.yaml", "config.yaml"])
def test_a_file_that_would_be_shadowed_is_an_error(cli, plugins, name):
    shutil.copy(plugins / "solver/toy.yaml", plugins / name)
    status, output = cli("run", "-cd", plugins)
    assert status == 2
    assert "shadowed" in output
