"""Whoever can write to a store can make a run name any code. So what a rerun executes must be known on this side."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from genefill.runs.hydra.composer import Composer
from genefill.runs.job import GROUPS
from genefill.support.errors import Refusal

KEYS_OF_CODE = {"_target_", "_args_", "command", "version", "python"}
"""Their values are imported, called or executed. A command's option `python` would replace the interpreter."""

KEYS_OF_ARGUMENTS = {"options", "space"}
"""What is under them may be put into a command."""

_is_plain_word = re.compile(r"\w[\w.]*").fullmatch
_is_sklearns_imputer = re.compile(r"sklearn\.impute\.\w+Imputer").fullmatch


class Code(NamedTuple):
    """A place in a config that decides what is executed. `role` is the part of its key that makes it so."""

    key: str
    role: str
    value: Any

    def __str__(self) -> str:
        """It is escaped, so that no control character in it reaches the terminal."""
        return f"{self.key.encode('unicode_escape').decode()}={self.value!r}"


def unknown_code(config: Mapping[str, Any], composer: Composer) -> list[Code]:
    """What the config would execute that none of the composer's files names."""
    known: list[tuple[str, Any]] = [("solver", name) for name in composer.choices["solver"]]
    for group in (*GROUPS, "scorer"):
        for name, path in composer.choices[group].items():
            text = path.read_text(encoding="utf-8")
            with suppress(Refusal):  # A file that can't be composed vouches for nothing.
                # Composing is slow, and only a file that interpolates has values that its text doesn't show.
                content = composer.choice(group, name) if "${" in text else yaml.safe_load(text)
                known += [(code.role, code.value) for code in _code_in(content, group)]
    return [code for code in _code_in(config, "") if (code.role, code.value) not in known and not _is_harmless(code)]


def _is_harmless(code: Code) -> bool:
    return code.role == "_target_" and bool(_is_sklearns_imputer(str(code.value)))


def _code_in(value: Any, key: str) -> Iterator[Code]:
    """A key may be dotted itself, as in a search space, so its parts are looked at."""
    parts = key.split(".")
    roles = [part for part in parts if part in KEYS_OF_CODE]
    if roles:
        yield Code(key, roles[0], value)
    elif isinstance(value, Mapping):
        for name, item in value.items():
            yield from _code_in(item, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list):
        for item in value:
            yield from _code_in(item, key)
    elif isinstance(value, str) and parts[-1] == "solver":
        yield Code(key, "solver", value)
    elif isinstance(value, str) and KEYS_OF_ARGUMENTS.intersection(parts) and not _is_plain_word(value):
        yield Code(key, "argument", value)
