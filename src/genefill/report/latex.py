"""The leaderboard for a paper. It needs the package booktabs, and takes the width of the text, whatever that is."""

import unicodedata
from collections.abc import Iterator

from genefill.report.tables import Cell, Leaderboard


def _greek_letters() -> Iterator[tuple[str, str]]:
    """They are common in genes' names, and pdflatex stops at them. A capital that looks Latin has no macro."""
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ":
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        yield letter, f"$\\{name.title() if letter.isupper() else name}$"


ESCAPES = str.maketrans(
    {
        "&": r"\&",
        "%": r"\%",
        "$": r"\$",
        "#": r"\#",
        "_": r"\_\allowbreak{}",
        "=": r"=\allowbreak{}",
        "/": r"/\allowbreak{}",
        ",": r",\allowbreak{}",
        "{": r"\{",
        "}": r"\}",
        "\\": r"\textbackslash{}",
        "~": r"$\sim$",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        **dict(_greek_letters()),
    }
)
"""What to write for each character that LaTeX would read as markup or print as another, or where a name may break."""

MOST_COLUMNS = 5
"""The scores that fit beside a solver's name in the narrowest usual text, the 12 cm of LaTeX's article."""

SOLVER_WIDTH = 0.23
"""The solvers' share of the text's width."""

SCORE_WIDTH = (1 - SOLVER_WIDTH) / MOST_COLUMNS - 0.001
"""Each other column's share, with a little left for TeX's rounding."""

MOST_ROWS = 12
"""A table can't break across pages, and this many solvers fit on one even if each name takes four lines."""


def latex(board: Leaderboard, title: str) -> str:
    """One tabular, or several in turn if it would be wider or longer than a page."""
    tabulars = []
    for part in board.in_parts(MOST_COLUMNS):
        solvers = list(part.rows)
        for start in range(0, len(solvers), MOST_ROWS):
            tabulars.append(_tabular(part, solvers[start : start + MOST_ROWS]))
    body = "\n\\par\\medskip\n".join(tabulars)
    key = f"{title}. {board.key}".translate(ESCAPES)
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{2pt}}\n{body}\n\\par\\smallskip\\noindent {key}\\par}}\n"


def _tabular(board: Leaderboard, solvers: list[str]) -> str:
    columns = _column(SOLVER_WIDTH) + _column(SCORE_WIDTH) * len(board.headings)
    datasets, patterns = zip(*board.headings, strict=True)
    lines = [
        r"\noindent\begin{tabular}{" + columns + "}",
        r"\toprule",
        _row("", [Cell(dataset) for dataset in datasets]),
        _row("solver", [Cell(pattern) for pattern in patterns]),
        r"\midrule",
        *(_row(solver, board.rows[solver]) for solver in solvers),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def _column(share: float) -> str:
    return rf"p{{\dimexpr {share:.3f}\linewidth-2\tabcolsep\relax}}"


def _row(name: str, cells: list[Cell]) -> str:
    texts = [r"\raggedright " + name.translate(ESCAPES)]
    for cell in cells:
        text = cell.text.translate(ESCAPES)
        if text.startswith("-"):
            text = "$-$" + text[1:]
        texts.append(rf"\raggedleft \textbf{{{text}}}" if cell.is_best else rf"\raggedleft {text}")
    return " & ".join(texts) + r" \tabularnewline"
