import os
import shutil
import signal
import socket
import time
from pathlib import Path

import pytest
import requests

from genefill.tracking.store import Store

SMALL = ["dataset.genes=30", "dataset.library=40"]
FINISHED = "attributes.status = 'FINISHED' and tags.`genefill.solver` != ''"


def scores(runs):
    return sorted((run.info.run_name, run.data.metrics["rmse"]) for run in runs)


def test_failures_and_misfits_do_not_stop_the_rest(cli, runs, plugins):
    Path("fail-1").touch()
    status, said = cli("run", "-m", *SMALL, "solver=toy,mcimpute", "seed=range(3)", "-cd", plugins)
    *children, parent = runs()
    assert status == 1
    assert "6 runs: 2 finished, 0 reused, 3 skipped, 1 failed" in said
    assert "failed: synthetic random toy seed=1: RuntimeError: planted failure" in said
    assert "takes counts" in said
    assert {run.data.tags["mlflow.parentRunId"] for run in children} == {parent.info.run_id}

    Path("fail-1").unlink()
    status, said = cli("run", "-m", *SMALL, "solver=toy,mcimpute", "seed=range(3)", "-cd", plugins)
    assert status == 0
    assert f"1 finished, 2 reused, 3 skipped, 0 failed. MLflow parent {parent.info.run_id}" in said


def test_a_stale_result_is_never_reused(cli, plugins):
    def reused(*more):
        return (
            "2 reused"
            in cli(
                "run",
                "-m",
                "dataset=file",
                "dataset.path=m.csv",
                "dataset.kind=interactions",
                "solver=toy",
                "missingness.fraction=0.2",
                "seed=0,1",
                "-cd",
                plugins,
                *more,
            )[1]
        )

    Path("m.csv").write_text("g,a,b\n" + "".join(f"g{n},{n}.5,2\n" for n in range(20)))
    assert [reused(), reused(), reused("resume=false"), reused("solver.offset=1")] == [False, True, False, False]
    for changed, addition in ((Path("m.csv"), "more,1,2\n"), (plugins / "toy_solver.py", "# changed\n")):
        changed.write_text(changed.read_text() + addition)
        assert [reused(), reused()] == [False, True]


def test_a_changed_prior_is_noticed(cli):
    Path("m.csv").write_text("gene,s1,s2\n" + "".join(f"g{n},{n}.5,2\n" for n in range(20)))
    command = ("run", "-m", "dataset=file", "dataset.path=m.csv", "dataset.networks=[n.tsv]", "solver=prior_ridge")
    said = []
    for edges in ("g1\tg2\n", "g1\tg2\n", "g1\tg3\n"):
        Path("n.tsv").write_text(edges)
        said.append("1 reused" in cli(*command)[1])
    assert said == [False, True, False]


def test_a_killed_sweep_resumes_to_the_same_result(cli, runs, plugins, spawn):
    command = ["run", "-m", *SMALL, "solver=toy", "seed=range(4)", "-cd", plugins]
    Path("hang-2").touch()
    process = spawn(*command)
    while not Path("hanging").exists() and process.poll() is None:
        time.sleep(0.05)
    Store(None, "genefill").close_orphans()
    assert len(runs(where="attributes.status = 'RUNNING'")) == 2  # a live sweep is left alone
    process.kill()
    process.wait()
    Path("hang-2").unlink()
    assert "2 finished, 2 reused" in cli(*command)[1]
    assert runs(where="attributes.status = 'RUNNING'") == []
    cli(*command, "tracking.experiment=unbroken")
    assert scores(runs(where=FINISHED)) == scores(runs("unbroken", FINISHED))


def test_joblib_on_a_new_store_matches_one_process(cli, runs, plugins, spawn):
    command = ["run", "-m", *SMALL, "solver=toy,mean", "seed=range(3)", "-cd", plugins]
    process = spawn(*command, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "tracking.uri=new")
    assert process.wait() == 0, process.stdout.read()
    cli(*command)
    assert scores(Store("new", "genefill").runs(FINISHED)) == scores(runs(where=FINISHED))


def test_submitit_logs_to_the_server_that_ui_starts(runs, spawn):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server, uri = spawn("ui", "--port", port, start_new_session=True), f"http://127.0.0.1:{port}"
    try:
        while server.poll() is None:
            try:
                assert "MLflow" in requests.get(uri, timeout=60).text
                break
            except requests.ConnectionError:
                time.sleep(0.3)
        process = spawn(
            "run", "-m", *SMALL, "solver=mean", "seed=0,1", "hydra/launcher=submitit_local", f"tracking.uri={uri}"
        )
        assert process.wait() == 0, process.stdout.read()
        store = Store(uri, "genefill")
        assert [len(store.client.list_artifacts(run.info.run_id)) for run in store.runs(FINISHED)] == [3, 3]
    finally:
        os.killpg(server.pid, signal.SIGKILL)


def test_a_users_experiment_sweeps_its_own_scorer_and_pattern(cli, runs, plugins):
    (plugins / "extras.py").write_text(
        "from genefill.scoring.base import Scores\n"
        "class Hidden:\n    needs = ('holdout',)\n"
        "    def score(self, trial): return Scores({'mine': len(trial.holdout)})\n"
        "class Corner:\n    def mask(self, matrix, rng): return matrix.values == matrix.values[0, 0]\n"
    )
    files = {
        "scorer/hidden": "_target_: extras.Hidden",
        "missingness/corner": "_target_: extras.Corner",
        "experiment/study": "defaults:\n- override /missingness: corner\n- override /scorer: [hidden]\n"
        "hydra: {sweeper: {params: {solver: 'toy,mean'}}}",
    }
    for name, text in files.items():
        (plugins / name).parent.mkdir()
        (plugins / f"{name}.yaml").write_text(text)
    assert cli("run", "experiment=study", "-cd", plugins)[0] == 0
    assert [run.data.metrics["mine"] for run in runs("study", FINISHED)] == [1, 1]


@pytest.mark.parametrize("name", ["solver/mean.yaml", "config.yaml"])
def test_a_file_that_would_be_shadowed_is_an_error(cli, plugins, name):
    shutil.copy(plugins / "solver/toy.yaml", plugins / name)
    status, said = cli("run", "-cd", plugins)
    assert status == 2
    assert "shadowed" in said
