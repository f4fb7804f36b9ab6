"""Runs that genefill 0.1.0 stored are still reported, alone and together with new ones.

That version kept its classes in other modules, and logged their paths as the `_target_` parameters. stored_runs.csv
has a row for each run, oldest first, that it made with these commands, where `toy` failed on seed 2:

    genefill run -m solver=mean,knn,toy solver.neighbours=3,10 'seed=range(7)' dataset.genes=30 dataset.library=40
        tracking.experiment=study -cd mine
    genefill complete m.csv --solver knn

The file has every parameter, metric and tag but `genefill.owner` and `genefill.versions`, and `dataset.path` is
relative. stored_runs_report.txt is what that version's `genefill report` printed for `study` and then `complete`.
"""

import csv
import re
import shutil
from pathlib import Path

import pytest
from mlflow.entities import Metric, Param

import genefill
from genefill.tracking.store import Store

STORED_RUNS = Path(__file__).with_name("stored_runs.csv")
STORED_REPORT = Path(__file__).with_name("stored_runs_report.txt")
STUDY = ["run", "-m", "dataset.genes=30", "dataset.library=40", "tracking.experiment=study"]


def columns_under(prefix, row):
    """An empty cell stands for a key that the run doesn't have."""
    return {key.removeprefix(prefix): value for key, value in row.items() if key.startswith(prefix) and value}


@pytest.fixture(autouse=True)
def _stored_runs(runs):
    """Logs the stored runs to the real store in mlruns/, through MLflow's own client."""
    stores = {experiment: Store(None, experiment) for experiment in ("study", "complete")}
    new_ids = {}
    for row in csv.DictReader(STORED_RUNS.read_text().splitlines()):
        params = columns_under("params.", row)
        if "dataset.path" in params:
            params["dataset.path"] = str(Path(params["dataset.path"]).resolve())
        tags = columns_under("tags.", row)
        if "mlflow.parentRunId" in tags:
            tags["mlflow.parentRunId"] = new_ids[tags["mlflow.parentRunId"]]
        # A stored run must be older than any new one, whatever this machine's clock says.
        start_time = len(new_ids) + 1

        store = stores[row["experiment"]]
        run_id = store.client.create_run(store.experiment_id, start_time, tags).info.run_id
        store.client.log_batch(
            run_id,
            metrics=[Metric(key, float(value), start_time, 0) for key, value in columns_under("metrics.", row).items()],
            params=[Param(key, value) for key, value in params.items()],
        )
        store.client.set_terminated(run_id, row["status"])
        new_ids[row["run_id"]] = run_id


def rows_by_solver(report):
    """The first table of a printed report that has a row for each setting, as each solver's cells by their headings."""
    table = next(paragraph for paragraph in report.split("\n\n") if paragraph.startswith("dataset "))
    header, *lines = table.splitlines()
    headings = list(re.finditer(r"\S+( \S+)*", header))
    rows = {}
    for line in lines:
        # A cell starts under its heading, and ends at two spaces.
        row = {heading[0]: line[heading.start() :].split("  ")[0] for heading in headings}
        assert row["solver"] not in rows, f"the runs of one solver are split:\n{report}"
        rows[row["solver"]] = row
    return rows


def run_counts(report):
    return {solver: int(row["n"]) for solver, row in rows_by_solver(report).items()}


def means(report):
    """What a report says of each solver by itself."""
    headings = ["dataset", "pattern", "hidden", "pearson", "95% CI", "n", "failed"]
    return {solver: [row[heading] for heading in headings] for solver, row in rows_by_solver(report).items()}


def test_stored_runs_have_the_means_that_their_own_version_reported(cli):
    study, complete, _ = STORED_REPORT.read_text().split("fraction.\n")
    assert means(cli("report", "study", "-o", "page.html").output) == means(study)
    assert means(cli("report", "complete").output) == means(complete)
    assert len(genefill.results("study")) == 28


def test_new_runs_replace_the_stored_ones_of_their_setting_and_give_the_same_figures(cli):
    assert "21 finished" in cli(*STUDY, "solver=mean,knn", "solver.neighbours=3,10", "seed=range(7)").output
    report = cli("report", "study").output
    assert means(report) == means(STORED_REPORT.read_text())
    assert "Set aside: 21 runs" in report
    assert rows_by_solver(report)["toy"]["pairs"] == "6", "stored and new runs of one seed have the same mask"


def test_new_seeds_are_not_pooled_with_those_of_another_version(cli):
    cli(*STUDY, "solver=mean", "seed=7,8")
    report = cli("report", "study").output
    assert run_counts(report) == {"mean": 2, "knn neighbours=3": 7, "knn neighbours=10": 7, "toy": 6}


def test_a_new_completion_of_the_same_file_has_the_stored_ones_setting(cli):
    lines = ["gene,s1,s2,s3,s4"]
    for gene in range(40):
        with_holes = "" if gene % 5 == 0 else 2 * gene + gene % 3
        lines.append(f"g{gene},{gene}.5,{7 * gene % 11 + gene},{with_holes},{gene % 4 - gene}")
    Path("m.csv").write_text("\n".join(lines) + "\n")
    assert cli("complete", "m.csv", "--solver", "knn", "--seed", 1).status == 0
    table = genefill.results("complete")
    assert table[["dataset", "solver", "seed"]].to_numpy().tolist() == [["file", "knn", 1]]
    assert table.attrs["notes"][0].startswith("Set aside: 1 run of knn")


def test_a_plugin_whose_target_changed_is_kept_apart(cli, plugins):
    shutil.copy(plugins / "toy_solver.py", plugins / "genefill_extras.py")
    (plugins / "solver" / "toy.yaml").write_text("_target_: genefill_extras.Toy\n")
    cli(*STUDY, "solver=toy", "seed=0,1", "-cd", plugins)
    counts = run_counts(cli("report", "study").output)
    assert counts["toy _target_=toy_solver.Toy"] == 6
    assert counts["toy _target_=genefill_extras.Toy"] == 2
