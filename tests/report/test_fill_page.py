import html
import re
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from genefill.report import fill_checks, fill_matrix, fill_page
from genefill.runs.run_folder import drawn

HOSTILE = r"<script>$\nosuch{$ 基"


@pytest.fixture
def figures(monkeypatch):
    """Each figure of the page by its title. They are not rendered, which is most of a page's time."""
    by_title = {}

    def keep(draw):
        figure = drawn(draw)
        by_title[figure.axes[0].get_title().splitlines()[0]] = figure.axes[0]
        return ""

    monkeypatch.setattr(fill_page, "_png", keep)
    return by_title


def logs(genes=120, samples=12):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(genes, 2)) @ rng.normal(size=(2, samples)) / 2
    values = rng.normal(22, 2, (genes, 1)) + signal + rng.normal(0, 0.2, signal.shape)
    return pd.DataFrame(values, [f"G{n}" for n in range(genes)], [f"S{n}" for n in range(samples)])


def with_holes(frame):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < 0.15)


def complete(cli, frame, *flags):
    frame.to_csv("in.csv")
    status, said = cli("complete", "in.csv", "-o", "out.csv", "--report", "page.html", *flags)
    assert status == 0, said
    return said, html.unescape(Path("page.html").read_text(encoding="utf-8"))


def test_the_figures_are_true_of_a_table_on_its_working_scale(cli, runs, figures):
    given = with_holes(logs())
    given.iloc[0] = np.nan
    flags = ("--genes-in", "rows", "--solver", "selection", "--holes", "random", "--scale", "log")
    said, page = complete(cli, 2**given, *flags)
    for line in said[: said.index("Wrote")].splitlines():
        for words in re.split(r"\s{2,}", re.sub(r"^(Note: |  - )|[.:]$", "", line)):
            assert words in page

    before, after = (figures[f"{stage} the fill"].images for stage in ("Before", "After"))
    tiles = before[0].get_array()
    assert tiles.mask.sum() == given.isna().sum(axis=None)
    centred = given.sub(given.mean(axis=1), axis=0).to_numpy()
    np.testing.assert_allclose(np.sort(tiles.compressed()), np.sort(centred[given.notna()]), atol=1e-9)
    np.testing.assert_array_equal(after[0].get_array()[~tiles.mask], tiles.compressed())
    assert before[0].get_clim() == after[0].get_clim()
    assert after[0].get_array().mask.sum() == after[1].get_array().count() == 12

    levels, missing = figures["Share missing against level"].lines[0].get_data()
    np.testing.assert_allclose(levels, given.mean(axis=1)[1:])
    np.testing.assert_allclose(missing, given.isna().mean(axis=1)[1:])

    metrics = runs("complete")[0].data.metrics
    truth, predicted = figures["Measured genes: predicted against true"].lines[0].get_data()
    assert np.sqrt(np.mean((truth - predicted) ** 2)) == pytest.approx(metrics["rmse"])
    shares = figures["Measured genes: coverage by prediction"].lines[0].get_ydata()
    assert shares.mean() == pytest.approx(metrics["coverage"], abs=0.002)


def test_a_map_lists_its_candidates_and_labels_stay_text(cli):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(30, 2))
    holes = np.triu(rng.random((30, 30)) < 0.2)
    genes = [f"{number}{HOSTILE}" for number in range(30)]
    frame = pd.DataFrame(factors @ factors.T, genes, genes).mask(holes | holes.T)
    _, page = complete(cli, frame, "--solver", "soft_impute", "--candidates", "top.csv")
    top = pd.read_csv("top.csv").head(fill_page.CANDIDATES_SHOWN)
    assert re.findall(r"<td>(\d.*?)\s× (.*?)</td>", page) == list(zip(top.gene_a, top.gene_b, strict=True))
    assert "gives no intervals" in page
    source = Path("page.html").read_text(encoding="utf-8")
    assert "<script" not in source
    assert set(re.findall(r'(?:src|href)="([^,"]*)', source)) == {"data:image/png;base64"}


def test_low_holes_get_no_check(cli, figures):
    frame = logs()
    _, page = complete(cli, frame.mask(frame < 20), "--genes-in", "rows", "--solver", "selection", "--holes", "low")
    assert set(figures) == {"Before the fill", "After the fill", "Share missing against level"}
    assert "only the model's own expectation" in page


def test_counts_are_sampled_and_say_so(cli, figures, monkeypatch):
    monkeypatch.setattr(fill_matrix, "MOST_LINES_OF_COUNTS", 40)
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(rng.uniform(0.5, 2, 300), np.geomspace(0.1, 30, 100)))
    anndata.AnnData(sparse.csr_matrix(counts, dtype=np.float32)).write_h5ad("in.h5ad")
    assert cli("complete", "in.h5ad", "--solver", "mean", "--report", "page.html").status == 0
    assert "40 of the 300 cells, taken at random" in Path("page.html").read_text(encoding="utf-8")
    assert figures["Before the fill"].images[0].get_array().shape == (40, 40)

    # These counts are Poisson and the control is their true model, so both figures must meet their dashed lines.
    genes, _, poisson = figures["Share zero against level"].lines
    np.testing.assert_allclose(genes.get_ydata(), (counts == 0).mean(axis=0))
    assert abs(np.mean(genes.get_ydata() - np.interp(genes.get_xdata(), *poisson.get_data()))) < 0.01
    truths, expected = figures["Predicted against true"].lines[-1].get_data()
    np.testing.assert_allclose(truths, np.divide(expected, 1 - np.exp(-np.array(expected))), rtol=0.15)


@pytest.mark.parametrize(
    ("frame", "solver", "reason"),
    [
        (with_holes(logs(5, 4)), "mean", "Nothing like the holes could be held out"),
        (with_holes(logs(40, 6) * 0 + 1), "mean", "gives no intervals"),
        (logs(10, 20), "correlation", "Nothing was filled, since the solver gives no estimate"),
    ],
)
def test_a_part_that_cannot_be_made_says_why(cli, figures, frame, solver, reason):
    assert reason in complete(cli, frame, "--solver", solver)[1]


def test_the_bars_widen_for_entries_that_err_together():
    is_covered = np.arange(100) < 90
    wilson = stats.binomtest(90, 100).proportion_ci(method="wilson")
    assert fill_checks.coverage_of(is_covered, np.arange(100))[1:] == pytest.approx(wilson, abs=1e-4)
    copies = fill_checks.coverage_of(np.repeat(is_covered, 5), np.repeat(np.arange(100), 5))
    assert copies[1:] == pytest.approx(wilson, abs=1e-4)


def test_the_page_is_an_output_like_the_others(cli, runs, figures, monkeypatch):
    with_holes(logs()).to_csv("in.csv")
    Path("page.html").write_text("mine")
    Path("link.html").symlink_to("in.csv")
    command = ("complete", "in.csv", "--solver", "mean", "-o", "out.csv", "--report")
    assert "--force" in cli(*command, "page.html").output
    assert "is an input" in cli(*command, "link.html", "--force").output
    assert "name it .html" in cli(*command, "out.csv").output
    assert "can't write" in cli(*command, "nowhere/page.html").output
    assert not runs("complete")

    def full_disk(draw):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(fill_page, "_png", full_disk)
        assert "No space" in cli(*command, "page.html", "--force").output
    assert Path("page.html").read_text() == "mine"
    assert not Path("out.csv").exists()

    assert cli(*command, "page.html", "--force").status == 0
    assert "Verdict" in Path("page.html").read_text(encoding="utf-8")


def test_the_command_imports_matplotlib_only_for_a_page():
    code = "import sys, genefill.cli.complete; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
