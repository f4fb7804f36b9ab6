"""`genefill list` and `genefill run --cfg job`, and overrides of nested options."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import genefill
from genefill.runs.catalogue import Catalogue
from genefill.runs.hydra.composer import Composer

SMALL = ["dataset.genes=30", "dataset.library=40"]
IMPUTERS = "solver.estimator._target_=sklearn.impute.KNNImputer,sklearn.impute.SimpleImputer"


def test_every_packaged_config_has_a_line_of_its_own_and_every_option_a_meaning():
    catalogue = Catalogue()
    for group in catalogue.groups:
        summaries = catalogue.summaries(group)
        assert len(set(summaries.values())) == len(summaries)
        for name, summary in summaries.items():
            description = catalogue.describe(group, name)
            assert summary
            assert summary in " ".join(description.text.split())
            assert [option.name for option in description.options if not (option.meaning or option.choices)] == []


def test_listing_imports_no_solver():
    code = "import sys, genefill.cli.main as m; m.main(['list']); assert not {'jax', 'pandas'} & set(sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert all(f"  {name} " in printed for name in ("esp", "cross", "knn", "clustering", "ngmc_table2"))


def test_one_solver_is_described_with_its_defaults(cli):
    described = cli("list", "solver", "knn")
    assert "solver.neighbours=10\n    " in described.output
    assert cli("list", "solver=knn") == described
    assert "solver.command=???\n    You must give it." in cli("list", "solver=command").output
    assert cli("list", "patterns") == cli("list", "missingness")
    assert cli("list", "solver", "knnn") == (2, "genefill: unknown solver 'knnn'; did you mean 'knn'?\n")


def test_a_users_configs_are_listed_and_run_also_from_a_sub_folder(cli, plugins):
    (plugins / "solver" / "lab").mkdir()
    (plugins / "solver" / "lab" / "high.yaml").write_text("# Too high.\ndefaults: [toy]\noffset: 2\n")
    (plugins / "solver" / "broken.yaml").write_text("_target_: nowhere.Nothing\n")
    printed = cli("list", "solver", "-cd", plugins).output
    lines = dict(line.split(maxsplit=1) for line in printed.splitlines()[1:])
    assert lines["toy"] == "Each column's mean, plus `offset`."
    assert lines["lab/high"] == "Too high."
    assert "can't import" in lines["broken"]
    assert "solver.offset=2" in cli("list", "solver=lab/high", "-cd", plugins).output
    assert genefill.run(["solver=lab/high", "figures=false", *SMALL], config_dir=plugins).name.startswith("lab/high")


def test_the_config_is_printed_without_a_password_and_nothing_runs(cli):
    printed = cli("run", "--cfg", "job", "solver=knn", "solver.neighbours=3", "tracking.uri=mysql://me:hush@db/runs")
    config = yaml.safe_load(printed.output)
    assert (config["solver"]["neighbours"], config["seed"]) == (3, 0)
    assert config["tracking"] == {"uri": "mysql://db/runs", "experiment": "genefill"}
    assert "hush" not in printed.output
    assert not Path("outputs").exists()


def test_a_sweeps_config_has_a_document_for_each_setting(cli):
    printed = cli("run", "-m", "--cfg", "job", "solver=mean,knn", "solver.neighbours=3,4", "seed=1,2").output
    configs = list(yaml.safe_load_all(printed))
    assert "# 6 runs" in printed
    assert [(config["solver"].get("neighbours"), config["seed"]) for config in configs] == [
        (neighbours, [1, 2]) for neighbours in (None, 3, 4)
    ]


def test_a_sweep_over_nested_options_is_named_and_labelled_by_them(cli, runs):
    printed = cli("run", "-m", "solver=sklearn", IMPUTERS, "solver.estimator.n_neighbors=2,3", *SMALL).output
    assert "SimpleImputer has no option solver.estimator.n_neighbors" in printed
    labels = {
        "sklearn estimator=SimpleImputer",
        "sklearn estimator=KNNImputer estimator.n_neighbors=2",
        "sklearn estimator=KNNImputer estimator.n_neighbors=3",
    }
    assert set(genefill.results().solver) == labels
    (run,) = runs(where="params.`solver.estimator.n_neighbors` = '3'")
    assert run.info.run_name.startswith("estimator=KNNImputer estimator.n_neighbors=3 sklearn")


def test_a_command_needs_no_quotes_around_its_placeholders():
    overrides = ["solver=command", "solver.command=[R,{input},'{output}',--k={k}]", "solver.options.k=5,6"]
    jobs = Composer().plan(overrides, multirun=True).jobs
    assert jobs[0].config["solver"]["command"] == ["R", "{input}", "{output}", "--k={k}"]
    assert [job.name for job in jobs] == [f"synthetic random command k={k} seed=0" for k in (5, 6)]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["-m", "solver=sklearn", IMPUTERS, "solver.estimator.n_neighbours=3"], "unknown solver.estimator option"),
        (["solver=sklearn", "solver.estimater.n_neighbors=3"], "did you mean 'estimator'"),
        (["solver=tuned", "solver.solver.neighbours=3"], "set solver.options.neighbours"),
        (["solver=tuned", "solver.space={neighbors:[1,2]}"], "did you mean 'neighbours'"),
        (["solver=command", "solver.command=[R,{input},{output}]", "solver.options.k=1"], "must pass '{k}'"),
    ],
)
def test_a_misspelt_nested_option_is_refused(cli, overrides, cause):
    status, printed = cli("run", *overrides)
    assert status == 2
    assert cause in printed
