"""A summary as text and as LaTeX."""

from typing import Any

import pandas as pd

from genefill.support.display import number

LATEX_ESCAPES = str.maketrans(
    {
        "&": r"\&",
        "%": r"\%",
        "$": r"\$",
        "#": r"\#",
        "_": r"\_",
        "{": r"\{",
        "}": r"\}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "±": r"$\pm$",
    }
)
"""What to write for each character that LaTeX would read as markup, or would print as another."""

LATEX_ALIGNMENT = "llrlrlrrrrrrrl"
"""Left or right, for each column of `cells`."""


def cells(summary: pd.DataFrame, metric: str) -> list[list[str]]:
    """The header, then a row of text for each of the summary's rows."""
    setting = ["dataset", "pattern", "hidden", "solver"]
    score = [metric, "95% CI", "n", "failed", "seconds"]
    comparison = ["difference", "pairs", "p Wilcoxon", "p t-test", ""]
    header = setting + score + comparison
    return [header, *map(_row_cells, summary.itertuples())]


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def latex(rows: list[list[str]]) -> str:
    """A tabular for the booktabs package. The first row is the header."""
    header, *body = rows
    lines = [
        r"\begin{tabular}{" + LATEX_ALIGNMENT + "}",
        r"\toprule",
        _latex_row(header),
        r"\midrule",
        *map(_latex_row, body),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _row_cells(row: Any) -> list[str]:
    is_compared = row.remark not in ("best", "reference")
    return [
        row.dataset,
        row.pattern,
        percent(row.fraction),
        row.solver,
        number(row.mean),
        _formatted_or_blank(row.ci95, "± {:.2g}"),
        str(row.n),
        str(row.failures),
        _formatted_or_blank(row.seconds, "{:.3g}"),
        _formatted_or_blank(row.difference, "{:+.3g}"),
        str(row.pairs) if is_compared else "",
        _formatted_or_blank(row.p_wilcoxon, "{:.2g}"),
        _formatted_or_blank(row.p_t, "{:.2g}"),
        row.remark,
    ]


def _formatted_or_blank(value: float, template: str) -> str:
    return "" if pd.isna(value) else template.format(value)


def _latex_row(row: list[str]) -> str:
    return " & ".join(cell.translate(LATEX_ESCAPES) for cell in row) + r" \\"
