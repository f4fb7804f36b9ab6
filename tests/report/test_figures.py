"""What the report's figures show, and that its LaTeX fits a page."""

import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from genefill.report import figures
from genefill.report.curves import curves
from genefill.report.labels import settings_of, swept_options
from genefill.report.latex import latex
from genefill.report.runs import RunTable
from genefill.report.tables import Cell, Leaderboard
from genefill.runs.run_folder import drawn
from genefill.tracking import markdown


def test_a_sweep_of_one_option_at_a_time_gives_each_its_curve_in_numeric_order():
    settings = [("100", "0.01"), ("5", "0.01"), ("20", "0.01"), ("20", "0.1"), ("None", "0.01")]
    params = pd.DataFrame(settings, columns=["solver.rank", "solver.penalty"]).assign(
        **{"solver.name": "ngmc", "dataset.name": "esp", "missingness.name": "random", "missingness.fraction": "0.1"}
    )
    runs = RunTable(settings_of(params), params, pd.DataFrame({"pearson": [0.3, 0.1, 0.2, 0.4, 0.5]}), [])
    assert swept_options(params) == ["solver.rank", "solver.penalty"]
    points = curves(runs, "pearson", "solver.rank")
    styles = figures.solver_styles(points.solver)
    figure = drawn(partial(figures.score_by_option, points, "pearson", "solver.rank", "esp", styles))
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[5, 0.1], [20, 0.2], [100, 0.3]]
    assert curves(runs, "pearson", "solver.penalty")["mean"].tolist() == [0.2, 0.4]


@pytest.mark.parametrize("seconds", [[0.21, 0.23], [3.0, 3.0], [0.0, 900.0]])
def test_a_time_axis_has_numbers(seconds):
    rows = pd.DataFrame({"solver": ["a", "b"], "mean": 0.5, "ci95": 0.1, "seconds": seconds})
    figure = drawn(partial(figures.score_by_time, rows, "pearson", "esp", figures.solver_styles(rows.solver)))
    low, high = figure.axes[0].get_xlim()
    assert len([tick for tick in figure.axes[0].get_xticks() if low <= tick <= high]) >= 2


def test_a_users_text_stays_text_in_a_description():
    assert markdown.escaped("a_b <i>|_x_ [l](u)") == "a_b &#60;i&#62;&#124;&#95;x&#95; &#91;l&#93;(u)"
    long = markdown.within_limit(["line\n" * 5000], closing="end")
    assert len(long) <= markdown.LONGEST_DESCRIPTION
    assert long.endswith("cut.)\n\nend")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_large_leaderboard_fits_a4():
    headings = [("dream4_timeseries", "prediction 20%"), ("disguised original=metabolites", "submatrix 15%")] * 6
    cells = [Cell("-0.001234~ (n=10)"), Cell("0.9876*", is_best=True)] * 6
    rows = {f"ngmc network_penalty=0.00{number} networks=['go', 'ppi'] & 100%": cells for number in range(30)}
    table = latex(Leaderboard(headings, rows, "~ is a tie."), "poisson_deviance")
    document = r"\documentclass[a4paper]{article}\usepackage{booktabs}\begin{document}" + table + r"\end{document}"
    Path("paper.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
    assert not re.findall("Overfull.*", Path("paper.log").read_text())
