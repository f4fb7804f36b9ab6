"""A summary as text and as LaTeX."""

import re

import pandas as pd

from genefill.support.display import number

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {mark: f"\\{mark}" for mark in "&%$#_{}"}


def cells(summary: pd.DataFrame, metric: str) -> list[list[str]]:
    """The header, then a row of text for each of the summary's."""
    header = ["dataset", "pattern", "hidden", "solver", metric, "95% CI", "n", "failed", "seconds"]
    rows = [[*header, "difference", "pairs", "p Wilcoxon", "p t-test", ""]]
    for row in summary.itertuples():
        tested = row.remark not in ("best", "reference")
        rows.append(
            [
                *(row.dataset, row.pattern, f"{100 * row.fraction:g}%", row.solver, number(row.mean)),
                *(_shown(row.ci95, "± {:.2g}"), str(row.n), str(row.failures), _shown(row.seconds, "{:.3g}")),
                *(_shown(row.difference, "{:+.3g}"), str(row.pairs) * tested),
                *(_shown(row.p_wilcoxon, "{:.2g}"), _shown(row.p_t, "{:.2g}"), row.remark),
            ]
        )
    return rows


def _shown(value: float, form: str) -> str:
    return "" if pd.isna(value) else form.format(value)


def latex(rows: list[list[str]]) -> str:
    """A tabular for the booktabs package."""
    header, *body = (" & ".join(re.sub(".", lambda m: _LATEX.get(m[0], m[0]), c) for c in row) for row in rows)
    lines = [r"\begin{tabular}{llrlrlrrrrrrrl}", r"\toprule", header + r" \\", r"\midrule"]
    return "\n".join([*lines, *(line + r" \\" for line in body), r"\bottomrule", r"\end{tabular}", ""])
