from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genefill.report.statistics import holm
from genefill.tracking.store import Store

SWEEP = ["run", "-m", "dataset.genes=30", "dataset.library=40", "seed=range(7)"]


def test_holm():
    np.testing.assert_allclose(holm(pd.Series([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_solvers_are_compared_on_the_masks_that_both_finished(cli, runs, plugins):
    (plugins / "solver" / "toy.yaml").rename(plugins / "solver" / "a_b.yaml")
    Path("fail-2").touch()
    for _ in range(2):  # a repeat is no new sample
        cli(*SWEEP, "solver=a_b,soft_impute,zeros", "resume=false", "tracking.experiment=<script>", "-cd", plugins)
    status, said = cli("report", "<script>", "-o", "out/page.html", "--reference", "soft_impute")
    table, every = pd.read_csv("out/page-pearson.csv", index_col="solver"), pd.read_csv("out/page-runs.csv")
    scores = every.pivot(index="seed", columns="solver", values="pearson")
    both = scores[["a_b", "soft_impute"]].dropna()

    assert status == 0
    assert table[["n", "failures"]].T.to_dict("list") == {"soft_impute": [7, 0], "a_b": [6, 1], "zeros": [0, 0]}
    assert table.ci95.soft_impute == pytest.approx(stats.t.ppf(0.975, 6) * scores.soft_impute.sem())
    assert table.difference.a_b == pytest.approx((both.a_b - both.soft_impute).mean())
    assert table.p_wilcoxon.a_b == pytest.approx(stats.wilcoxon(both.a_b, both.soft_impute).pvalue)
    assert table.p_t.a_b == pytest.approx(stats.ttest_rel(both.a_b, both.soft_impute).pvalue)
    assert "too few pairs" in said
    assert "n/a" in said

    page = Path("out/page.html").read_text()
    assert "<script>" not in page
    assert page.count("data:image/svg+xml") == 2
    assert r"a\_b" in Path("out/page-pearson.tex").read_text()
    parent = runs("<script>", "tags.`genefill.sweep` != ''")[0]
    assert [found.path for found in Store(None, "<script>").client.list_artifacts(parent.info.run_id)] == ["page.html"]


def test_settings_and_changed_data_are_kept_apart(cli):
    for last in (1, 2):
        Path("m.csv").write_text("gene,s1,s2\n" + "".join(f"g{n},{n}.5,{last * n}\n" for n in range(30)))
        cli("run", "-m", "dataset=file", "dataset.path=m.csv", "solver=knn", "solver.neighbours=2,3")
    rows = [line for line in cli("report", "genefill")[1].splitlines() if "checksum=" in line]
    assert sorted("neighbours=2" in row for row in rows) == [False, False, True, True]


def test_an_unknown_experiment_is_refused(cli):
    assert cli("report", "Defalt") == (2, "genefill: unknown experiment 'Defalt'; did you mean 'Default'?\n")
