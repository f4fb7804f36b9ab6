"""`genefill list`: a line for each dataset, pattern, solver, scorer and experiment, or all about one of them."""

import math
import shutil
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

import yaml

from genefill.runs.catalogue import NEEDED, Catalogue, Description, Option
from genefill.support.display import aligned
from genefill.support.errors import Refusal

WIDEST_TEXT = 120
"""Columns, which is the width of the docstrings. Longer lines are hard to read."""


def main(options: Namespace) -> int:
    catalogue = Catalogue(options.config_dir)
    if options.group is None:
        print("\n\n".join(_table(catalogue, group) for group in catalogue.groups))
        print("\nFor the options of one, as of knn: genefill list solver knn")
        return 0

    word, _, attached_name = options.group.partition("=")
    if attached_name and options.name:
        raise Refusal("name one thing to describe, as in `genefill list solver knn`")
    group = _group_named(word, catalogue.groups)
    name = attached_name or options.name
    print("\n".join(_lines(catalogue.describe(group, name))) if name else _table(catalogue, group))
    return 0


def _group_named(word: str, groups: list[str]) -> str:
    """A group may be named in the plural, and `missingness` as the patterns."""
    singular = word.removesuffix("s")
    if singular == "pattern":
        return "missingness"
    return singular if singular in groups else word


def _table(catalogue: Catalogue, group: str) -> str:
    rows = aligned([[name, summary] for name, summary in catalogue.summaries(group).items()])
    return f"{group}=\n{textwrap.indent(rows, '  ')}"


def _lines(description: Description) -> Iterator[str]:
    yield f"{description.group}={description.name}"
    if description.text:
        yield f"\n{description.text}"
    if description.settings:
        yield f"\n{description.settings}"
        return
    yield f"\nIts class is {description.target}."
    if description.kinds:
        yield f"It takes {', '.join(description.kinds)}."
    yield "" if description.options else "It has no options."
    prefix = f"scorer.{description.name}" if description.group == "scorer" else description.group
    width = min(shutil.get_terminal_size((WIDEST_TEXT, 0)).columns, WIDEST_TEXT)
    for option in description.options:
        yield f"{prefix}.{option.name}={as_typed(option.default)}"
        yield from textwrap.wrap(explanation(option), width, initial_indent="    ", subsequent_indent="    ")


def explanation(option: Option) -> str:
    sentences = ["You must give it."] if str(option.default) == NEEDED else []
    if option.meaning:
        sentences.append(option.meaning)
    if not all(str(choice) in option.meaning for choice in option.choices):
        sentences.append(f"The choices are {', '.join(map(str, option.choices))}.")
    return " ".join(sentences)


def as_typed(value: Any) -> str:
    """In YAML's flow style, which overrides have too. A plug-in's default may be any object."""
    if str(value) == NEEDED:
        return NEEDED
    try:
        return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=math.inf).strip()[1:-1]
    except yaml.YAMLError:
        return str(value)
