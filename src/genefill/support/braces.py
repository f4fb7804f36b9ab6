"""Let a command be typed as `[Rscript,fill.R,{input},{output}]`, though YAML and Hydra keep braces for mappings."""

import re

_QUOTED_TEXT = r"""'[^']*'|"[^"]*\""""
_PLAIN = r"""[^\[\]{},'"$]*"""
_ITEM_WITH_PLACEHOLDER = rf"(?<=[\[,])(?P<item>{_PLAIN}(?:\{{\w+\}}{_PLAIN})+)(?=[\],])"


def with_placeholders_quoted(assignment: str) -> str:
    """KEY=VALUE, with quotes around each item of a list that has a word in braces.

    >>> with_placeholders_quoted("command=[a.R, {input},k={k},'{output}']")
    "command=[a.R,'{input}','k={k}','{output}']"
    """

    def quoted(match: re.Match[str]) -> str:
        return f"'{match['item'].strip()}'" if match["item"] else match[0]

    if not assignment.partition("=")[2].startswith(("[", "{")):
        return assignment
    return re.sub(f"{_QUOTED_TEXT}|{_ITEM_WITH_PLACEHOLDER}", quoted, assignment)
