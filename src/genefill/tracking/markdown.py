"""Markdown for a run's description in the dashboard. Whatever comes from a user stays text."""

import re
from collections.abc import Iterable

LONGEST_DESCRIPTION = 5000
"""MLflow's limit on the characters in a tag, on its older servers."""

MARKUP = re.compile(r"[<>&|*~\[\]`\\#]|(?<![^\W_])_|_(?![^\W_])")
"""Characters that Markdown or HTML would act on. An underscore within a word is harmless, and is left readable."""


def escaped(text: str) -> str:
    return MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(text.split()))


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(sentence)}" for sentence in sentences)


def table(rows: list[list[str]]) -> str:
    """The first row is the header."""
    header, *body = ["| " + " | ".join(map(escaped, row)) + " |" for row in rows]
    return "\n".join([header, "|" + " --- |" * len(rows[0]), *body])


def within_limit(paragraphs: Iterable[str], closing: str = "") -> str:
    """The paragraphs and the closing one, with whole lines cut from before that if a tag can't hold them."""
    text = "\n\n".join(paragraphs)
    ellipsis = "\n\n(The rest is cut.)"
    room = LONGEST_DESCRIPTION - len(closing) - len(ellipsis) - 2
    if len(text) > room:
        whole_lines, _, _ = text[:room].rpartition("\n")
        text = whole_lines + ellipsis
    return f"{text}\n\n{closing}".strip()
