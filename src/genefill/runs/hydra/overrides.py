"""Parse overrides such as `solver=knn` or `seed=range(5)`, and expand those that have several values."""

from collections.abc import Iterator
from itertools import islice

from hydra.errors import HydraException

from genefill.runs.hydra.adapter import Loader, Override, expand_sweep, quoted
from genefill.runs.hydra.groups import Choices
from genefill.support.errors import Refusal, unknown

MOST_JOBS = 100_000
"""The most runs in one grid. Every job is composed before the first starts, so a mistyped range must fail early."""

SYNTAX_OPENINGS = ("range(", "[", "{", "'", '"')
"""A value that starts with one of these is meant as Hydra's syntax, and so is never retried as plain text."""

TEXT_KEYS = ("tracking.experiment", "tracking.uri")
"""These are names, and Hydra would read 2024_01, 007, 1e3 or true as a number or a boolean."""


class OverrideParser:
    """Hydra's parser, with plainer refusals. It remembers each text, since a sweep repeats them many times."""

    def __init__(self, loader: Loader, choices: Choices) -> None:
        self._loader = loader
        self._choices = choices
        self._parsed: dict[str, Override] = {}

    def parse(self, text: str) -> Override:
        if text not in self._parsed:
            override = self._parse_or_quote(text)
            self._check_choice(override)
            self._parsed[text] = override
        return self._parsed[text]

    def combinations(self, axes: list[Override]) -> Iterator[list[Override]]:
        """Every combination of the overrides' values, each as a list of overrides that have one value."""
        _check_sweep_size(axes)
        for texts in expand_sweep(axes):
            yield [self.parse(text) for text in texts]

    def selects_file(self, override: Override) -> bool:
        """True of `solver=knn` and `hydra/launcher=joblib`, and false of `solver.neighbours=5`, which sets a value."""
        return override.key_or_group in self._choices or "/" in override.key_or_group

    def _parse_or_quote(self, text: str) -> Override:
        key, equals, value = text.partition("=")
        is_deletion = key.startswith("~")
        if not equals and not is_deletion:
            raise Refusal(f"{text!r} is not an override: write KEY=VALUE")
        try:
            override = self._loader.parse(text)
        except HydraException:
            if value.startswith(SYNTAX_OPENINGS):
                raise
            # Hydra's grammar has no place for the accents and brackets of an ordinary file name.
            return self._loader.parse(f"{key}={quoted(value)}")
        if _misreads_text(override, value):
            return self._loader.parse(f"{key}={quoted(value)}")
        return override

    def _check_choice(self, override: Override) -> None:
        """Refuse a name that its group doesn't have. A sweep's names are checked once it is expanded."""
        group = override.key_or_group
        if group not in self._choices or override.is_sweep_override():
            return
        value = override.value()
        names = value if isinstance(value, list) else [value]
        for name in names:
            if isinstance(name, dict | list):
                raise Refusal(f"{group} takes a name; set an option as in {group}.OPTION=VALUE")
            if name is not None and name not in self._choices[group]:
                raise unknown(group, name, self._choices[group])


def key_parts(override: Override) -> list[str]:
    """For `solver.neighbours=5`, these are "solver" and "neighbours"."""
    return override.key_or_group.split(".")


def _misreads_text(override: Override, typed: str) -> bool:
    if override.key_or_group not in TEXT_KEYS or override.is_delete():
        return False
    if override.is_sweep_override():
        # The commas of one address are in its password.
        return typed.count("://") == 1 and "," not in typed.rpartition("@")[2]
    return not isinstance(override.value(), str | None)


def _check_sweep_size(axes: list[Override]) -> None:
    job_count = 1
    for axis in axes:
        if not axis.is_sweep_override():
            continue
        if not axis.is_discrete_sweep():
            raise Refusal(f"{axis.input_line} is not a list or a range of values")
        # Counting stops just past the limit, since a range may be far too long to go through.
        job_count *= len(list(islice(axis.sweep_iterator(), MOST_JOBS + 1)))
    rule = f"a sweep needs from 1 to {MOST_JOBS:,} runs"
    if job_count == 0:
        raise Refusal(f"{rule}, and this has 0")
    if job_count > MOST_JOBS:
        raise Refusal(f"{rule}, and this has more")
