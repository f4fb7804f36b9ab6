"""Reusing finished runs by their keys, never a stale one, and sending those that a lost store missed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import genefill
from genefill.runs import reuse
from genefill.runs.hydra.composer import Composer
from genefill.runs.sweeps.sweep import sweep
from genefill.runs.version import code_checksum
from genefill.tracking.store import Store

SMALL = ["dataset.genes=20", "dataset.library=20"]
FINISHED_CHILDREN = "attributes.status = 'FINISHED' and tags.`genefill.solver` != ''"

SOLVER = """
import numpy as np

import genefill


class Solver:
    kinds = ("interactions",)
    outputs = ("estimate",)

    def __init__(self, extra=None):
        pass

    def fit(self, problem):
        {line}
        with open("fits", "a") as fits:
            fits.write("x")
        return genefill.Fit(estimate=np.full(problem.shape, LEVEL), history=np.array([3.0, 2.0]), chosen=dict(a=1))
"""

FOLDER = {
    "lab/__init__.py": "",
    "lab/first.py": SOLVER.format(line="from .deep.level import LEVEL"),
    "lab/deep/level.py": "from lab_constants import LEVEL",
    "lab_constants.py": "LEVEL = 1.0",
    "lab/second.py": SOLVER.format(line="LEVEL = 0.0; import lab_library"),
    "lab_dynamic.py": SOLVER.format(line="LEVEL = __import__('lab_' + 'constants').LEVEL"),
    "lab_part.py": "class Part: pass",
    "lab_library.py": "",
    "lab_library-1.dist-info/METADATA": "Name: lab_library\nVersion: 1",
    "weights.txt": "1",
    "script.py": "import lab_constants",
    "solver/first.yaml": "_target_: lab.first.Solver",
    "solver/second.yaml": "_target_: lab.second.Solver",
    "solver/dynamic.yaml": "_target_: lab_dynamic.Solver",
    "solver/nested.yaml": "_target_: lab.second.Solver\nextra: [{_target_: lab_part.Part}, weights.txt]",
    "solver/wrapped.yaml": "defaults: [scaled, _self_]\nsolver: first",
    "solver/searched.yaml": "defaults: [tuned, _self_]\nsolver: scaled\nspace: {solver: [mean, nested]}",
    "solver/program.yaml": "defaults: [command, _self_]\ncommand: ['{python}', script.py, '{input}', '{output}']",
    "outputs/old.py": "",
    "mlruns/old.py": "",
    ".venv/old.py": "",
    "env/pyvenv.cfg": "",
    "env/old.py": "",
}


@pytest.fixture
def folder(plugins):
    for name, text in FOLDER.items():
        (plugins / name).parent.mkdir(exist_ok=True, parents=True)
        (plugins / name).write_text(text + "\n")
    return plugins


def swept(folder, *overrides):
    return sweep(Composer(folder).plan([*SMALL, *overrides], multirun=True))


def fits():
    return len(Path("fits").read_text())


def lose_the_store(patch):
    def fail(*arguments):
        raise ConnectionError("postgresql://me:hunter2@db is gone")

    patch.setattr("mlflow.MlflowClient.log_artifact", fail)


def test_an_edit_changes_the_solvers_that_use_the_file_and_no_others(folder):
    names = "mean,scaled,first,second,dynamic,nested,wrapped,searched,program"
    jobs = Composer(folder).plan([f"solver={names}"], multirun=True).jobs
    expected = {
        "lab/deep/level.py": "first dynamic wrapped",
        "lab_constants.py": "first dynamic wrapped program",
        "lab/second.py": "second dynamic nested searched",
        "lab_part.py": "dynamic nested searched",
        "weights.txt": "nested searched",
        "script.py": "dynamic program",
        "solver/first.yaml": "wrapped",
        "lab_library-1.dist-info/METADATA": "second dynamic nested searched",
        **dict.fromkeys(["outputs/old.py", "mlruns/old.py", ".venv/old.py", "env/old.py", "../genes"], ""),
    }
    before = [code_checksum(job) for job in jobs]
    for name, users in expected.items():
        text = FOLDER.get(name, "")
        edited = text.replace("Version: 1", "Version: 2") if "Version" in text else f"{text}\nextra: 1\n"
        (folder / name).write_text(edited)
        after = [code_checksum(job) for job in jobs]
        changed = [job.names["solver"] for job, old, new in zip(jobs, before, after, strict=True) if old != new]
        assert changed == users.split(), name
        before = after


def test_runs_are_reused_from_any_sweep_or_single_run(runs, folder, monkeypatch):
    single = genefill.run([*SMALL, "solver=zeros"])
    first = swept(folder, "solver=mean,second", "seed=0,1")
    wider = swept(folder, "solver=mean,zeros,first")
    assert [outcome.status for outcome in wider.outcomes] == ["reused", "reused", "finished"]
    assert wider.parent != first.parent
    stored = {run.data.tags["genefill.solver"]: run for run in wider.stored_runs()}
    assert len(wider.stored_runs()) == 3
    assert stored["zeros"].info.run_id == single.run_id
    assert stored["mean"].data.tags["mlflow.parentRunId"] == first.parent

    first.store.client.delete_run(stored["mean"].info.run_id)
    monkeypatch.setattr(reuse, "MOST_SEARCHES", 1)
    again = swept(folder, "solver=mean,second")
    assert again.parent == first.parent
    assert [outcome.status for outcome in again.outcomes] == ["finished", "reused"]
    assert [run.data.params["seed"] for run in again.stored_runs()] == ["0", "0"]
    assert swept(folder, "solver=second", "figures=true").having("finished")


def test_a_process_runs_a_module_as_it_was_last_edited(runs, folder, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    constants = folder / "lab_constants.py"
    written = constants.stat().st_mtime_ns
    before = swept(folder, "solver=first").outcomes[0]
    # With the same size and time, Python would go on using its bytecode.
    constants.write_text("LEVEL = 0.0\n")
    os.utime(constants, ns=(written, written))
    after, zeros = swept(folder, "solver=first,second").outcomes
    assert before.metrics["rmse"] != after.metrics["rmse"] == zeros.metrics["rmse"]


def test_a_report_follows_a_plugin_that_was_edited_and_put_back(runs, folder):
    for level in (1.0, 5.0, 1.0):
        (folder / "lab_constants.py").write_text(f"LEVEL = {level}\n")
        last = swept(folder, "solver=first", "seed=0,1")
    assert len(last.having("reused")) == 2
    assert set(genefill.results("genefill").run_id) == {run.info.run_id for run in last.reused}


def test_a_run_during_which_its_file_changed_is_not_reused(runs, folder):
    (folder / "lab/deep/level.py").write_text("LEVEL = 1.0\nopen('mine/weights.txt', 'w').write('2')")
    overrides = ["solver=first", "solver.extra=weights.txt"]
    assert "changed during this run" in swept(folder, *overrides).outcomes[0].message
    (folder / "weights.txt").write_text("1\n")
    assert swept(folder, *overrides).having("finished")


def test_a_plugins_checksum_and_commit_are_recorded(runs, folder):
    def git(*arguments):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *arguments]
        return subprocess.check_output(command, cwd=folder, text=True).strip()

    def facts(run):
        return [run.data.tags[f"genefill.plugin.lab.first.Solver.{fact}"] for fact in ("checksum", "commit", "dirty")]

    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Start")
    (folder / "lab/second.py").write_text("# no part of the first\n")
    genefill.run([*SMALL, "solver=first", "figures=false"], config_dir=folder)
    clean = facts(runs()[0])
    (folder / "lab_constants.py").write_text("LEVEL = 2.0\n")
    dirty = facts(swept(folder, "solver=first").stored_runs()[0])
    assert clean[1:] == [git("rev-parse", "HEAD"), "False"]
    assert dirty[1:] == [clean[1], "True"]
    assert clean[0] != dirty[0]


def test_results_on_disk_are_uploaded_once_if_their_key_matches(runs, folder, monkeypatch):
    with monkeypatch.context() as patch:
        lose_the_store(patch)
        assert len(swept(folder, "solver=first,second").having("failed")) == 2
    assert not any(b"hunter2" in path.read_bytes() for path in Path("outputs").rglob("*") if path.is_file())

    (folder / "lab_constants.py").write_text("LEVEL = 2.0\n")
    result = swept(folder, "solver=first,second")
    assert [outcome.status for outcome in result.outcomes] == ["finished", "reused"]
    assert len(swept(folder, "solver=first,second").having("reused")) == 2
    assert fits() == 3
    computed, uploaded = result.stored_runs()
    assert len(runs(where=FINISHED_CHILDREN)) == 2

    client = result.store.client
    (fresh,) = swept(folder, "solver=second", "resume=false").stored_runs()
    assert uploaded.data.params == fresh.data.params
    assert uploaded.data.metrics["rmse"] == fresh.data.metrics["rmse"]
    assert uploaded.data.tags.keys() == fresh.data.tags.keys()
    assert uploaded.data.tags["mlflow.parentRunId"] == computed.data.tags["mlflow.parentRunId"]
    assert uploaded.inputs == fresh.inputs
    assert [point.value for point in client.get_metric_history(uploaded.info.run_id, "objective")] == [3, 2]
    assert client.list_artifacts(uploaded.info.run_id)[-1].path == "predictions.csv"


def test_a_single_run_is_uploaded_too_and_by_one_command_only(cli, runs, folder, monkeypatch):
    command = ["run", *SMALL, "solver=second", "figures=false", "-cd", folder]
    with monkeypatch.context() as patch:
        lose_the_store(patch)
        assert cli(*command).status == cli(*command, "seed=1").status == 2
    assert "were uploaded" in cli(*command, "seed=1").output
    assert fits() == 2

    key = runs()[-1].data.tags["genefill.key"]
    stores = [Store(None, "genefill") for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        sent = list(pool.map(lambda store: reuse.send_unsent(store, Path("outputs/genefill"), [key], None), stores))
    assert sorted(map(len, sent)) == [0, 1]
    assert len(runs(where=FINISHED_CHILDREN)) == 2
