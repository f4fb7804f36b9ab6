"""A single run: what it records, and how it fails."""

import shutil
import signal
import socket
from pathlib import Path

import pandas as pd
import pytest

import genefill
from genefill.runs import run_folder
from genefill.tracking.store import Store

SMALL = ["dataset.genes=30", "dataset.library=40"]


def artifact_names(run_id, uri=None):
    return {artifact.path for artifact in Store(uri, "genefill").client.list_artifacts(run_id)}


def test_a_run_records_all_that_is_needed_to_trust_and_repeat_it(runs):
    result = genefill.run([*SMALL, "missingness=cross", "seed=3"])
    (run,) = runs()
    assert run.info.status == "FINISHED"
    assert run.info.run_id == result.run_id
    assert run.data.params["seed"] == "3"
    assert run.data.params["solver.penalty"] == "None"
    assert float(run.data.params["chosen.penalty"]) == result.chosen["penalty"]
    assert {"solve_seconds", "compile_seconds", "objective"} <= set(run.data.metrics)
    assert {"genefill.data_checksum", "genefill.versions", "mlflow.source.git.commit"} <= set(run.data.tags)
    assert {"config.yaml", "predictions.csv", "fit.png", "validation.csv"} <= artifact_names(result.run_id)
    predictions = pd.read_csv(result.folder / "predictions.csv")
    assert run.data.metrics["pearson"] == pytest.approx(predictions.truth.corr(predictions.predicted))


def test_the_dashboard_gets_a_name_that_starts_with_the_overrides_the_dataset_and_the_notes(runs):
    genefill.run([*SMALL, "solver.max_steps=1", "solver.tolerance=1e-12", "figures=false"])
    (run,) = runs()
    assert run.info.run_name == "max_steps=1 tolerance=1e-12 genes=30 library=40 soft_impute random synthetic seed=0"
    assert [used.dataset.name for used in run.inputs.dataset_inputs] == ["synthetic"]
    assert "did not converge" in run.data.tags["mlflow.note.content"]


def test_a_moved_store_still_has_its_artifacts(runs):
    result = genefill.run([*SMALL, "solver=mean"])
    shutil.move("mlruns", "März 100%")
    assert "predictions.csv" in artifact_names(result.run_id, "März 100%")


def test_a_completed_matrix_is_an_artifact_unless_it_is_large(runs, monkeypatch):
    Path("scores (März).csv").write_text("gene,s1,s2\ng1,1.5,\ng2,2,3\ng3,4,5\n")
    overrides = ["dataset=file", "dataset.path=scores (März).csv", "missingness=none", "solver=mean"]
    small = genefill.run(overrides)
    assert "completed.tsv" in artifact_names(small.run_id)
    completed = pd.read_table(small.folder / "completed.tsv", index_col=0)
    assert completed.count().to_dict() == {"s1": 3, "s2": 3}

    monkeypatch.setattr(run_folder, "LARGEST_ARTIFACT", 10)
    large = genefill.run(overrides)
    assert "completed.tsv" not in artifact_names(large.run_id)
    assert runs()[0].data.tags["genefill.completed.path"] == str(large.folder / "completed.tsv")


def test_a_failure_is_recorded_with_its_cause(cli, runs, plugins):
    Path("fail-0").touch()
    status, output = cli("run", "solver=toy", "--config-dir", plugins)
    assert status == 1
    assert output.count("\n") == 1
    (run,) = runs()
    assert run.info.status == "FAILED"
    assert "planted failure" in run.data.tags["genefill.cause"]


def test_an_interrupted_run_is_killed(runs, plugins, spawn_until_hanging):
    Path("hang-0").touch()
    process = spawn_until_hanging("run", "solver=toy", "--config-dir", plugins)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 130
    assert runs()[0].info.status == "KILLED"


def test_an_unreachable_server_is_reported_before_the_solve(cli, plugins):
    Path("fail-0").touch()  # If the solve were reached, the status would be 1.
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        port = not_listening.getsockname()[1]
        status, output = cli("run", "solver=toy", "-cd", plugins, f"tracking.uri=http://127.0.0.1:{port}")
    assert status == 2
    assert "can't use the MLflow store" in output


def test_results_outlive_a_store_that_goes_away(cli, monkeypatch):
    def fail(*arguments):
        raise ConnectionError("gone")

    monkeypatch.setattr("mlflow.MlflowClient.log_artifact", fail)
    status, output = cli("run", *SMALL, "solver=mean")
    assert status == 2
    folder = output.strip().rpartition("the results are in ")[2]
    assert (Path(folder) / "predictions.csv").exists()


def test_telemetry_is_off():
    from mlflow.telemetry.utils import is_telemetry_disabled

    assert is_telemetry_disabled()


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("solver.penalti=1", "did you mean 'penalty'"),
        ("dataset=esq", "did you mean 'esp'"),
        ("sed=1", "did you mean 'seed'"),
        ("dataset=file", "dataset.path is needed"),
        ("solver=mean,zeros", "add -m"),
        ("missingness.fraction=2", "missingness.fraction=2"),
        ("solver=magic", "takes counts"),
    ],
)
def test_a_bad_config_gets_one_line_and_no_run(cli, runs, override, cause):
    status, output = cli("run", override)
    assert status == 2
    assert output.count("\n") == 1
    assert cause in output
    assert runs() == []
