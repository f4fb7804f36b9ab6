"""`genefill complete` with a user's solver, an adapter, or a solver that gives modules or a network."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer

import genefill
from genefill.tracking.store import Store

EXPRESSION = ["m.csv", "--kind", "expression", "--genes-in", "columns"]


def write_matrix(with_holes=True):
    rng = np.random.default_rng(0)
    values = rng.random((30, 2)) @ rng.random((2, 12)) + 0.1 * rng.random((30, 12))
    if with_holes:
        values[rng.random(values.shape) < 0.1] = np.nan
    matrix = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis="index")
    matrix.to_csv("m.csv")
    return matrix


def solver_line(printed):
    return next(line for line in printed.splitlines() if line.startswith("Solver:"))


def test_a_users_solver_may_extend_another_and_have_nested_options_set(cli, runs, plugins):
    matrix = write_matrix()
    (plugins / "solver" / "near.yaml").write_text("defaults: [sklearn, _self_]\nestimator: {weights: distance}")
    flags = ["--config-dir", plugins, "--solver", "near", "--set", "estimator.n_neighbors=3"]
    printed = cli("complete", *EXPRESSION, *flags).output
    expected = KNNImputer(n_neighbors=3, weights="distance").fit_transform(matrix)
    np.testing.assert_allclose(pd.read_csv("m.filled.csv", index_col=0), expected, rtol=1e-5)
    settings = "estimator=KNNImputer, estimator.weights=distance, estimator.n_neighbors=3, rows=samples"
    assert solver_line(printed) == f"Solver: near ({settings})."
    params = runs("complete")[0].data.params
    assert params["solver.estimator._target_"] == "sklearn.impute.KNNImputer"
    assert params["solver.estimator.n_neighbors"] == "3"


def test_a_tuned_solver_prints_its_choice_and_records_only_its_options(cli, runs):
    write_matrix()
    flags = ["--solver", "tuned", "--set", "solver=sklearn", "--set", "space={estimator.n_neighbors: [3]}"]
    printed = cli("complete", *EXPRESSION, *flags).output
    assert solver_line(printed) == "Solver: tuned (solver=sklearn, trials=20, fraction=0.1, estimator.n_neighbors=3)."
    options = {key.removeprefix("solver.") for key in runs("complete")[0].data.params if key.startswith("solver.")}
    assert options == {"name", "solver", "options", "space.estimator.n_neighbors", "trials", "fraction"}


def test_a_command_is_given_by_set(cli, runs):
    write_matrix()
    Path("fill.py").write_text("import sys; open(sys.argv[2], 'w').write(open(sys.argv[1]).read().replace('NA', '7'))")
    assert "add --set command=" in cli("complete", *EXPRESSION, "--solver", "command").output
    flags = ["--solver", "command", "--set", "command=[{python},fill.py,{input},{output}]"]
    printed = cli("complete", *EXPRESSION, *flags).output
    assert solver_line(printed) == "Solver: command (command={python} fill.py {input} {output}, rows=genes)."
    assert "genefill.plugin.fill.py.checksum" in runs("complete")[0].data.tags


def test_hydra_is_not_imported_without_a_config_folder():
    code = "import sys, genefill.cli.main as m; m.main(['complete', 'no.csv']); assert 'hydra' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)


@pytest.mark.parametrize("with_holes", [True, False])
def test_modules_are_written_as_a_run_writes_them(cli, with_holes):
    write_matrix(with_holes)
    printed = cli("complete", *EXPRESSION, "--solver", "nnscb", "--set", "rank=2", "-o", "out.tsv").output
    assert Path("out.tsv").exists() == with_holes
    assert ("the matrix has no holes" in printed) != with_holes
    dataset = ["dataset=file", "dataset.path=m.csv", "dataset.kind=expression", "dataset.genes_in=columns"]
    folder = genefill.run([*dataset, "solver=nnscb", "solver.rank=2", "missingness=none", "figures=false"]).folder
    for name in ("modules.csv", "modules.gmt", "loadings.csv", "stability.csv"):
        assert Path(f"out.{name}").read_text() == (folder / name).read_text()


def test_a_network_is_written_without_a_fill_and_never_over_a_file(cli, runs):
    matrix = write_matrix(with_holes=False)
    command = ["complete", *EXPRESSION, "--solver", "correlation"]
    assert "the solver gives no estimate" in cli(*command).output
    assert sorted(path.name for path in Path().glob("m.filled*")) == ["m.filled.edges.csv", "m.filled.network.graphml"]
    regulator, target, weight = pd.read_csv("m.filled.edges.csv").iloc[0]
    assert weight == pytest.approx(matrix[regulator].corr(matrix[target]), abs=1e-5)
    assert "m.filled.edges.csv exists" in cli(*command).output
    assert len(runs("complete")) == 1
    assert cli(*command, "--force").status == 0


def test_a_solvers_own_table_is_not_written_over_either(cli):
    write_matrix()
    Path("m.filled.loadings.csv").write_text("mine")
    assert "loadings.csv exists" in cli("complete", *EXPRESSION, "--solver", "nnscb", "--set", "rank=2").output
    assert [path.read_text() for path in Path().glob("m.filled*")] == ["mine"]


def test_fills_are_still_recorded_once_their_experiment_is_deleted(cli, runs):
    write_matrix()
    store = Store(None, "complete")
    store.client.delete_experiment(store.experiment_id)
    printed = cli("complete", *EXPRESSION, "--solver", "mean").output
    (run,) = runs("complete_2")
    assert f"MLflow run {run.info.run_id}, in the experiment complete_2" in printed
