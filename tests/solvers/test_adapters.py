"""Methods from elsewhere, and tuning, by YAML alone."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer

import genefill
from genefill.solvers.registry import named_solver
from genefill.support.options import build
from genefill.testing import check_solver

SMALL = ["dataset.genes=30", "dataset.library=40", "figures=false"]

SCRIPT = """
import csv, sys
rows = list(csv.reader(open(sys.argv[1]), delimiter="\\t"))
print("filling with", sys.argv[3])
filled = [[sys.argv[3] if cell == "NA" else cell for cell in row] for row in rows]
csv.writer(open(sys.argv[2], "w"), delimiter="\\t").writerows([filled[0], *reversed(filled[1:])])
"""

CONSTANT = """
from dataclasses import dataclass
import numpy as np, genefill

@dataclass
class Constant:
    level: float = 0.0
    kinds = ("interactions", "expression")
    outputs = ("estimate",)

    def fit(self, problem):
        if self.level < -8:
            raise ValueError("too low")
        return genefill.Fit(estimate=np.full(problem.shape, self.level))
"""


def table_with_holes():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 12)) + 5
    return np.where(rng.random(values.shape) < 0.15, np.nan, values)


@pytest.fixture
def mine(tmp_path):
    folder = tmp_path / "mine"
    (folder / "solver").mkdir(parents=True)
    (folder / "fill.py").write_text(SCRIPT)
    (folder / "constant_solver.py").write_text(CONSTANT)
    configs = {
        "forest": """
_target_: genefill.solvers.wrappers.sklearn.Sklearn
estimator:
  _target_: sklearn.impute.IterativeImputer
  max_iter: 1
  estimator: {_target_: sklearn.tree.ExtraTreeRegressor}
""",
        "script": """
defaults: [command]
command: ["{python}", fill.py, "{input}", "{output}", "{level}"]
options: {level: 1.5}
""",
        "constant": "_target_: constant_solver.Constant",
        "best_constant": """
defaults: [tuned]
solver: constant
space: {level: [-9.0, -3.0, 0.0, 3.0]}
""",
    }
    for name, text in configs.items():
        (folder / "solver" / f"{name}.yaml").write_text(text)
    return folder


def python(code, **options):
    return named_solver("command", command=["{python}", "-c", code, "{input}", "{output}"], **options)


def test_an_imputer_gives_what_it_gives_alone():
    table = table_with_holes()
    for rows, expected in (
        ("samples", KNNImputer().fit_transform(table)),
        ("genes", KNNImputer().fit_transform(table.T).T),
    ):
        np.testing.assert_array_equal(genefill.complete(table, solver="sklearn", rows=rows), expected)


def test_the_adapter_keeps_the_contract():
    check_solver("sklearn")


def test_nested_targets_are_built_and_seeded(mine, runs):
    first, second = (genefill.run(["solver=forest", *SMALL], config_dir=mine) for _ in range(2))
    assert first.metrics["rmse"] == second.metrics["rmse"]


def test_an_imputer_that_did_not_converge_says_so():
    class Hurried(KNNImputer):
        def fit_transform(self, table):
            warnings.warn("out of steps", ConvergenceWarning, stacklevel=1)
            return super().fit_transform(table)

    with pytest.warns(UserWarning, match="out of steps|did not converge"):
        assert not genefill.fit(table_with_holes(), solver="sklearn", estimator=Hurried()).converged


def test_hydras_own_keys():
    config = {"_target_": "builtins.max", "_args_": [1, {"_target_": "builtins.abs", "_args_": [-2]}]}
    assert build("solver", config) == 2
    assert build("solver", config | {"_partial_": True})(3) == 3
    assert build("solver", {"_target_": "builtins.dict", "inner": config, "_recursive_": False}) == {"inner": config}


def test_a_script_fills_the_holes_and_its_output_is_kept(mine, runs):
    result = genefill.run(["solver=script", "solver.options.level=2.5", *SMALL], config_dir=mine)
    assert set(pd.read_csv(result.folder / "predictions.csv").predicted) == {2.5}
    assert (result.folder / "output.txt").read_text() == "filling with 2.5\n"


def test_labels_that_repeat_or_look_like_holes_come_back_in_place():
    table = pd.DataFrame(table_with_holes(), columns=["NA", "a", "a", *map(str, range(9))])
    solver = named_solver("command", command=["{python}", "-c", SCRIPT, "{input}", "{output}", 7])
    np.testing.assert_array_equal(genefill.fit(table, solver=solver).estimate.round(9), table.fillna(7).round(9))


def test_columns_that_a_program_sorts_and_renames_as_r_does_come_back_in_place():
    table = pd.DataFrame(table_with_holes()).rename(index=lambda row: f"{row} h-a", columns=lambda column: f"g{column}")
    code = (
        "import sys, pandas as pd; table = pd.read_table(sys.argv[1], index_col=0).fillna(7).iloc[::-1, ::-1]; "
        "table.columns = 'X' + table.columns.str.replace('[ -]', '.', regex=True); table.to_csv(sys.argv[2], sep='\\t')"
    )
    np.testing.assert_allclose(genefill.fit(table, solver=python(code)).estimate, table.fillna(7))


def test_no_shell_reads_the_arguments():
    solver = named_solver("command", command=["{python}", "-c", "print(1)", "{input}", "{output}", "; touch made"])
    with pytest.raises(genefill.Refusal, match="wrote no"):
        genefill.fit(table_with_holes(), solver=solver)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import sys; sys.exit('no licence')", "status 1: no licence"),
        ("import shutil, sys; shutil.copy(*sys.argv[1:])", "without a finite value"),
        ("import sys; print('a\\tb\\nc\\t1', file=open(sys.argv[2], 'w'))", "isn't laid out like its input"),
    ],
)
def test_a_programs_faults_are_named(code, cause):
    with pytest.raises(genefill.Refusal, match=cause):
        genefill.fit(table_with_holes(), solver=python(code))


def test_a_failed_programs_output_is_kept(mine, cli, runs):
    (mine / "fill.py").write_text("print('so far so good'); raise SystemExit(3)")
    assert cli("run", "solver=script", *SMALL, "-cd", mine).status == 2
    (kept,) = Path("mlruns").rglob("output.txt")
    assert kept.read_text() == "so far so good\n"


def test_the_time_limit_stops_the_program_and_its_children():
    child = f"subprocess.Popen([{sys.executable!r}, '-c', 'import time; time.sleep(99)'])"
    code = f"import subprocess; child = {child}; print(child.pid, file=open('pid', 'w'), flush=True); child.wait()"
    with pytest.raises(genefill.Refusal, match="time_limit"):
        genefill.fit(table_with_holes(), solver=python(code, time_limit=1.5))
    time.sleep(0.1)
    pid = int(Path("pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_program_that_is_not_installed_is_skipped(mine, cli, runs):
    output = cli("run", "-m", "solver=script", "solver.version=[no-such-program]", *SMALL, "-cd", mine).output
    assert "1 skipped" in output
    assert "'no-such-program' isn't installed" in output


def test_a_plugin_is_tuned_and_its_trials_are_recorded(mine, runs):
    result = genefill.run(["solver=best_constant", *SMALL], config_dir=mine)
    assert result.chosen == {"level": 0.0}
    trials = pd.read_csv(result.folder / "validation.csv").set_index("level").rmse
    assert sorted(trials.index) == [-9, -3, 0, 3]
    assert trials.idxmin() == 0
    assert "1 of 4 trials failed, the first with: ValueError: too low" in result.notes[0]


def test_a_trial_never_sees_the_entries_that_judge_it():
    """KNNImputer returns what it was given, so a leak would show as an error of zero."""
    solver = named_solver("tuned", solver="sklearn", space={"estimator.n_neighbors": {"low": 1, "high": 30}}, trials=8)
    fit = genefill.fit(table_with_holes(), solver=solver)
    assert fit.tuning.rmse.min() > 0.1
    assert fit.chosen["estimator.n_neighbors"] < 10


@pytest.mark.filterwarnings("ignore:only 40 genes")
def test_counts_are_tuned_on_held_out_molecules():
    counts = np.random.default_rng(0).poisson(3, size=(60, 40))
    fit = genefill.fit(
        counts, kind="counts", solver=named_solver("tuned", solver="magic", space={"neighbours": [2, 15]})
    )
    assert fit.tuning.columns[-1] == "poisson_deviance"
    assert fit.chosen["neighbours"] == 15, "pure noise is best smoothed away"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"space": {"neighbors": [1, 2]}}, "did you mean 'neighbours'"),
        ({"space": {"neighbours": {"low": 5, "high": 2}}}, "low must be below high"),
        ({"space": {"neighbours": 5}}, "list of choices"),
        ({"solver": "soft_impute"}, "solver.space must name"),
    ],
)
def test_a_faulty_space_is_refused_before_any_fit(options, cause):
    with pytest.raises(genefill.Refusal, match=cause):
        named_solver("tuned", **options)


def test_a_script_is_tuned_by_the_name_of_its_yaml(mine, runs):
    overrides = ["solver=tuned", "solver.solver=script", "++solver.space={options:{level:[0,50]}}", *SMALL]
    assert genefill.run(overrides, config_dir=mine).chosen == {"options.level": 0}
