"""`genefill rerun`."""

import csv
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow.entities import Metric, Param

import genefill
from genefill.tracking.store import Store

SMALL = ["dataset.genes=30", "dataset.library=40", "figures=false"]
STORED_RUNS = Path(__file__).parents[1] / "report" / "stored_runs.csv"
SAME = "The scores are exactly the same"

SCRIPT = """
import random, sys
random.seed(sys.argv[3])
lines = open(sys.argv[1]).read().splitlines()
rows = [[str(random.random()) if cell == "NA" else cell for cell in line.split("\\t")] for line in lines]
open(sys.argv[2], "w").write("\\n".join(map("\\t".join, rows)))
"""

CONFIGS = {
    "forest": """
defaults: [sklearn]
estimator:
  _target_: sklearn.impute.IterativeImputer
  max_iter: 1
  n_nearest_features: 3
  estimator: {_target_: sklearn.tree.ExtraTreeRegressor}
""",
    "script": "defaults: [command]\ncommand: ['{python}', fill.py, '{input}', '{output}', '{seed}']",
    "best_toy": "defaults: [tuned]\nsolver: toy\nspace: {offset: {low: -1.0, high: 1.0}}\ntrials: 3",
}


@pytest.fixture
def mine(plugins):
    (plugins / "fill.py").write_text(SCRIPT)
    for name, text in CONFIGS.items():
        (plugins / "solver" / f"{name}.yaml").write_text(text)
    return plugins


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    """Drawing them would take most of these tests' time."""
    from genefill.runs import run_folder

    save = run_folder.save
    monkeypatch.setattr(run_folder, "save", lambda folder, config, scores, _: save(folder, config, scores, False))


def write_scores(seed):
    values = np.random.default_rng(seed).normal(size=(20, 25))
    pd.DataFrame(values).add_prefix("g").add_prefix("q", axis="index").to_csv("scores.csv")


def record(params, tags, metrics=()):
    """A run as another version of genefill, or another person, might have stored it."""
    store = Store(None, "genefill")
    run_id = store.client.create_run(store.experiment_id, tags=tags).info.run_id
    metrics = [Metric(name, float(value), 0, 0) for name, value in dict(metrics).items()]
    store.client.log_batch(run_id, metrics, [Param(*param) for param in params.items()])
    store.client.set_terminated(run_id)
    return run_id


def stored_by_the_first_version():
    rows = csv.DictReader(STORED_RUNS.read_text().splitlines())
    row = next(row for row in rows if row["tags.genefill.solver"] == "knn" and row["experiment"] == "study")
    return [
        {key.removeprefix(prefix): value for key, value in row.items() if key.startswith(prefix) and value}
        for prefix in ("params.", "tags.", "metrics.")
    ]


@pytest.mark.parametrize("solver", CONFIGS)
def test_a_method_added_by_yaml_alone_is_rerun_with_exactly_its_score(cli, runs, mine, solver):
    first = genefill.run([f"solver={solver}", "seed=3", *SMALL], config_dir=mine)
    status, printed = cli("rerun", first.run_id[:8], "--config-dir", mine)
    assert status == 0, printed
    assert SAME in printed
    assert "which isn't packaged" in printed
    assert "Differs" not in printed
    repeat, original = runs()
    assert repeat.data.tags["genefill.rerun_of"] == first.run_id
    assert repeat.data.metrics["rmse"] == first.metrics["rmse"]
    assert repeat.data.params == original.data.params


def test_a_sweeps_child_is_rerun_and_its_parent_refused(cli, runs):
    cli("run", "-m", "solver=knn", "solver.neighbours=2,3", *SMALL)
    *children, parent = runs()
    assert SAME in cli("rerun", children[0].info.run_id).output
    assert "mlflow.parentRunId" not in runs()[0].data.tags
    assert "is a sweep" in cli("rerun", parent.info.run_id).output


def test_relative_paths_are_found_from_elsewhere_and_changes_are_named(cli, mine, tmp_path, monkeypatch):
    write_scores(0)
    overrides = ["dataset=file", "dataset.path=scores.csv", "dataset.kind=interactions", "solver=script"]
    run_id = genefill.run(overrides, config_dir="mine").run_id
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    rerun = ["rerun", run_id, "--uri", "../mlruns", "--trust"]
    assert SAME in cli(*rerun).output
    assert list(Path("outputs").rglob("predictions.csv"))

    monkeypatch.chdir(tmp_path)
    write_scores(1)
    (mine / "fill.py").write_text(SCRIPT + "# changed")
    status, printed = cli("rerun", run_id, "--trust")
    assert status == 1
    assert "Differs: data" in printed
    assert "Differs: fill.py" in printed
    assert "scores differ" in printed


def test_a_failed_run_is_rebuilt_from_its_parameters(cli, runs, mine):
    Path("fail-0").touch()
    assert cli("run", "solver=best_toy", *SMALL, "-cd", mine).status != 0
    Path("fail-0").unlink()
    status, printed = cli("rerun", runs()[0].info.run_id, "-cd", mine)
    assert status == 0
    assert "is FAILED, and has no scores" in printed
    fresh = genefill.run(["solver=best_toy", *SMALL], config_dir=mine)
    assert runs()[1].data.metrics["rmse"] == fresh.metrics["rmse"]


def test_a_run_of_the_first_version_is_rerun_though_its_classes_have_moved(cli, runs):
    params, tags, metrics = stored_by_the_first_version()
    assert params["solver._target_"] == "genefill.solvers.knn.KNN"
    tags["genefill.versions"] = '{"numpy": "1.0"}'
    status, printed = cli("rerun", record(params | {"solver.gone": "1"}, tags, metrics))
    assert status in (0, 1), printed
    assert "solver.gone=1 is no longer an option" in printed
    assert "numpy 1.0 →" in printed
    assert "Not recorded by the first run: code, mask" in printed
    assert "The same: data" in printed
    # Another processor rounds otherwise.
    assert runs()[0].data.metrics["rmse"] == pytest.approx(float(metrics["rmse"]), rel=1e-5)


@pytest.mark.parametrize(
    "solver",
    [
        {"_target_": "os.mkdir", "path": "made"},
        {"_target_": "genefill.runs.job.Path.mkdir", "_args_": "['made']"},
        {"_target_": "genefill.solvers.wrappers.sklearn.Sklearn", "estimator._target_": "os.mkdir"},
        {"_target_": "genefill.solvers.wrappers.command.Command", "command": "['mkdir', 'made']"},
        {"_target_": "genefill.solvers.wrappers.tuned.Tuned", "solver": "command", "space.command": "[['mkdir']]"},
        {"_target_": "genefill.solvers.wrappers.tuned.Tuned", "solver": "script", "options.options.python": "rm"},
    ],
)
def test_code_that_no_config_here_names_is_shown_and_not_executed(cli, runs, mine, solver):
    params, tags, _ = stored_by_the_first_version()
    del params["solver.neighbours"]
    run_id = record(params | {f"solver.{key}": value for key, value in solver.items()}, tags)
    status, printed = cli("rerun", run_id, "-cd", mine)
    assert status == 2
    assert "the run would execute solver." in printed
    assert len(runs()) == 1
    assert not Path("made").exists()


def test_a_plugin_is_not_imported_from_the_recorded_folder_unasked(cli, mine, monkeypatch):
    run_id = genefill.run(["solver=toy", *SMALL], config_dir=mine).run_id
    monkeypatch.delitem(sys.modules, "toy_solver")
    status, printed = cli("rerun", run_id)
    assert status == 2
    assert f"--config-dir (the run's was {str(mine)!r})" in printed
    assert "toy_solver" not in sys.modules


def test_what_is_no_run_is_refused(cli):
    fill = record({"dataset.path": "m.csv", "seed": "0"}, {})
    assert "is a fill" in cli("rerun", fill).output
    assert "no config of genefill's" in cli("rerun", record({}, {})).output
    assert "no run in" in cli("rerun", "0" * 32).output
    assert "not a run's id" in cli("rerun", "a' OR '1").output
    starts = [record({}, {})[0] for _ in range(17)]
    assert "several ids start with" in cli("rerun", max(starts, key=starts.count)).output
