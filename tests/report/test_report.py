"""`genefill report`, from real sweeps to the page."""

from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from genefill.tracking.store import Store

SWEEP = ["run", "-m", "dataset.genes=30", "dataset.library=40", "seed=range(7)"]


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
    assert "too few pairs" in output
    assert "n/a" in output

    summary = pd.read_csv("out/page-pearson.csv", index_col="solver")
    scores = pd.read_csv("out/page-runs.csv").pivot(index="seed", columns="solver", values="pearson")
    paired = scores[["a_b", "soft_impute"]].dropna()
    assert summary.n.to_dict() == {"soft_impute": 7, "a_b": 6, "zeros": 0}
    assert summary.failures.to_dict() == {"soft_impute": 0, "a_b": 1, "zeros": 0}
    assert summary.ci95.soft_impute == pytest.approx(stats.t.ppf(0.975, 6) * scores.soft_impute.sem())
    assert summary.difference.a_b == pytest.approx((paired.a_b - paired.soft_impute).mean())
    assert summary.p_wilcoxon.a_b == pytest.approx(stats.wilcoxon(paired.a_b, paired.soft_impute).pvalue)
    assert summary.p_t.a_b == pytest.approx(stats.ttest_rel(paired.a_b, paired.soft_impute).pvalue)

    page = Path("out/page.html").read_text()
    assert "<script>" not in page
    assert page.count("data:image/svg+xml") == 2
    assert r"a\_b" in Path("out/page-pearson.tex").read_text()
    latest_sweep = runs(experiment, "tags.`genefill.sweep` != ''")[0]
    artifacts = Store(None, experiment).client.list_artifacts(latest_sweep.info.run_id)
    assert [artifact.path for artifact in artifacts] == ["page.html"]


def test_settings_and_changed_data_are_kept_apart(cli):
    for slope in (1, 2):
        lines = [f"g{number},{number}.5,{slope * number}\n" for number in range(30)]
        Path("m.csv").write_text("gene,s1,s2\n" + "".join(lines))
        cli("run", "-m", "dataset=file", "dataset.path=m.csv", "solver=knn", "solver.neighbours=2,3")
    rows = [line for line in cli("report", "genefill").output.splitlines() if "checksum=" in line]
    assert len(rows) == 4
    assert len([row for row in rows if "neighbours=2" in row]) == 2


def test_an_unknown_experiment_is_refused(cli):
    status, output = cli("report", "Defalt")
    assert status == 2
    assert output == "genefill: unknown experiment 'Defalt'; did you mean 'Default'?\n"
