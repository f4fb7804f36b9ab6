"""`genefill report`, from real sweeps to the page."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import genefill
from genefill.tracking.store import Store

SMALL = ["dataset.genes=30", "dataset.library=40"]
SWEEP = ["run", "-m", *SMALL, "seed=range(7)"]


def test_solvers_are_compared_on_the_masks_that_both_finished(cli, runs, plugins):
    # The page must escape the experiment's name, and LaTeX the solver's.
    experiment = "<script>"
    (plugins / "solver" / "toy.yaml").rename(plugins / "solver" / "a_b.yaml")
    Path("fail-2").touch()
    command = [*SWEEP, "solver=a_b,soft_impute,zeros", "resume=false", f"tracking.experiment={experiment}"]
    cli(*command, "-cd", plugins)
    cli(*command, "-cd", plugins)  # A repeat is no new sample, so it must not raise n.

    status, output = cli("report", experiment, "-o", "out/page.html", "--reference", "soft_impute")
    assert status == 0
    assert "Left out: 21 runs that a later run of the same setting and seed repeats." in output
    assert "1 run of a_b that didn't finish" in output
    assert "n/a" in output

    summary = pd.read_csv("out/page-pearson.csv", index_col="solver")
    scores = pd.read_csv("out/page-runs.csv").pivot(index="seed", columns="solver", values="pearson")
    paired = scores[["a_b", "soft_impute"]].dropna()
    assert summary.n.to_dict() == {"soft_impute": 7, "a_b": 6, "zeros": 0}
    assert summary.failures.to_dict() == {"soft_impute": 0, "a_b": 1, "zeros": 0}
    assert summary.ci95.soft_impute == pytest.approx(stats.t.ppf(0.975, 6) * scores.soft_impute.sem())
    assert summary.difference.a_b == pytest.approx((paired.a_b - paired.soft_impute).mean())
    assert summary.p_t.a_b == pytest.approx(stats.ttest_rel(paired.a_b, paired.soft_impute).pvalue)

    page = Path("out/page.html").read_text()
    assert "<script>" not in page
    assert page.count("data:image/svg+xml") == 2
    assert all((Path("out") / link).exists() for link in re.findall(r'href="(.*?)"', page))
    assert {"csv", "tex", "svg", "pdf"} == set(re.findall(r'href=".*?\.(\w+)"', page))
    assert r"a\_\allowbreak{}b" in Path("out/page-pearson.tex").read_text()
    latest_sweep = runs(experiment, "tags.`genefill.sweep` != ''")[0]
    artifacts = Store(None, experiment).client.list_artifacts(latest_sweep.info.run_id)
    assert [artifact.path for artifact in artifacts] == ["page.html", "report"]


def test_settings_and_changed_data_are_kept_apart(cli):
    for slope in (1, 2):
        lines = [f"g{number},{number}.5,{slope * number}\n" for number in range(30)]
        Path("m.csv").write_text("gene,s1,s2\n" + "".join(lines))
        cli("run", "-m", "dataset=file", "dataset.path=m.csv", "solver=knn", "solver.neighbours=2,3")
    table = genefill.results()
    assert table.dataset.str.contains("checksum=").all()
    assert table.groupby("solver").dataset.nunique().to_dict() == {"knn neighbours=2": 2, "knn neighbours=3": 2}
    assert "selects on the test masks" in cli("report", "genefill").output


def test_runs_of_other_code_are_set_aside_and_other_solvers_are_kept(cli, plugins):
    cli(*SWEEP, "solver=toy,mean", "seed=0,1,2", "-cd", plugins)
    source = plugins / "toy_solver.py"
    source.write_text(source.read_text() + "# changed\n")
    cli("run", *SMALL, "solver=toy", "seed=5", "-cd", plugins)
    table = genefill.results()
    assert table.groupby("solver").seed.agg(list).to_dict() == {"mean": [0, 1, 2], "toy": [5]}
    assert "Set aside: 3 runs of toy" in cli("report", "genefill").output


def test_runs_of_other_priors_are_set_aside(cli):
    Path("m.csv").write_text("gene,s1,s2\n" + "".join(f"g{number},{number}.5,2\n" for number in range(20)))
    for seed, edges in enumerate(["g1\tg2\n", "g1\tg3\n", "g1\tg3\n"]):
        Path("n.tsv").write_text(edges)
        cli("run", "dataset=file", "dataset.path=m.csv", "dataset.networks=[n.tsv]", "solver=prior_ridge", f"{seed=}")
    assert genefill.results().seed.tolist() == [1, 2]


def test_results_are_tidy_and_typed(cli, runs):
    cli(*SWEEP, "seed=0,1", "solver.center=true,false")
    table = genefill.results("genefill").set_index("run_id")
    assert len(table) == 4
    assert table["solver.center"].sum() == 2
    for run in runs(where="tags.`genefill.solver` != ''"):
        assert table.pearson[run.info.run_id] == run.data.metrics["pearson"]
        assert table["chosen.penalty"][run.info.run_id] == pytest.approx(float(run.data.params["chosen.penalty"]))


def test_a_resumed_sweep_gets_a_fresh_leaderboard_and_report(cli, runs):
    for seeds, verdict in [("seed=0,1", "too few seeds"), ("seed=range(6)", "6 seeds")]:
        output = cli(*SWEEP, "solver=mean,knn", seeds).output
        (parent,) = runs(where="tags.`genefill.sweep` != ''")
        description = parent.data.tags["mlflow.note.content"]
        page = Path(Store(None, "genefill").client.download_artifacts(parent.info.run_id, "report/report.html"))
        assert all(verdict in text for text in (output, description, page.read_text()))
        means = genefill.results().groupby("solver").pearson.mean()
        assert f"| knn | {means.knn:.4f}" in description


def test_an_unknown_experiment_is_refused(cli):
    status, output = cli("report", "Defalt")
    assert status == 2
    assert output == "genefill: unknown experiment 'Defalt'; did you mean 'Default'?\n"


def test_solvers_are_never_compared_against_different_truths(cli):
    values = np.random.default_rng(0).normal(size=(20, 6))
    pd.DataFrame(values, columns=[f"gene{number}" for number in range(6)]).to_csv("levels.csv")
    run = ["run", "dataset=file", "dataset.path=levels.csv", "dataset.gold=gold.tsv", "missingness=none"]
    for solver, step in (("correlation", 1), ("lp_slgn", 2)):
        Path("gold.tsv").write_text("".join(f"gene{gene}\tgene{(gene + step) % 6}\n" for gene in range(6)))
        assert cli(*run, f"solver={solver}").status == 0
    report = cli("report", "genefill").output
    assert "only lp_slgn has a score" in report
    assert "Set aside: 1 run of correlation" in report


def test_runs_with_an_undefined_score_are_counted(cli):
    cli("run", "-m", "solver=zeros,mean", "dataset.genes=30", "dataset.library=40", "seed=0,1")
    assert "2 runs of zeros that gave no finite pearson" in cli("report", "genefill").output
