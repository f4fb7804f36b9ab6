"""What differs between a recorded run and its repeat."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from genefill.tracking import tag_names
from genefill.tracking.store import StoredRun

CHECKSUMS = {
    "code": tag_names.CODE,
    "data": "genefill.data_checksum",
    "mask": tag_names.MASK,
    "priors and truths": tag_names.PRIORS,
}
"""The tag for each thing that decides a score. The code's covers plug-ins and the libraries' versions too."""

COMMIT_TAG = "mlflow.source.git.commit"
VERSIONS_TAG = "genefill.versions"

ROUNDING = 1e-12
"""A relative difference this small comes from adding the same float64 numbers in another order."""

SHOWN_DIGITS = 10
"""Of a checksum or a commit. Git finds a commit by fewer."""


@dataclass(frozen=True)
class Differences:
    """Between a run and its repeat.

    Attributes:
        same: The things that are as they were.
        changed: For each thing that is not, how it changed.
        unknown: The things that the first run didn't record.
        compared_scores: How many scores both runs have. Times are no scores.
        changed_scores: The first and the second value of each that differs at all.
        lone_scores: Those that only one of the runs has, unless the first has none.
    """

    same: list[str]
    changed: dict[str, str]
    unknown: list[str]
    compared_scores: int
    changed_scores: dict[str, tuple[float, float]]
    lone_scores: list[str]

    @property
    def scores_agree(self) -> bool:
        """Whether no score differs by more than rounding."""
        return all(math.isclose(old, new, rel_tol=ROUNDING) for old, new in self.changed_scores.values())

    @classmethod
    def between(cls, first: StoredRun, second: StoredRun) -> Self:
        before = _circumstances(first.data.tags)
        after = _circumstances(second.data.tags)
        unknown = [name for name in after if name not in before]
        same = [name for name in after if before.get(name) == after[name]]
        changed = {name: _change(name, before[name], after[name]) for name in after if name not in [*same, *unknown]}

        old = _scores(first)
        new = _scores(second)
        shared = sorted(old.keys() & new.keys())
        changed_scores = {name: (old[name], new[name]) for name in shared if not _equal(old[name], new[name])}
        lone_scores = sorted(old.keys() ^ new.keys()) if old else []
        return cls(same, changed, unknown, len(shared), changed_scores, lone_scores)


def _circumstances(tags: Mapping[str, str]) -> dict[str, str]:
    tag_of = {**CHECKSUMS, "commit": COMMIT_TAG, "versions": VERSIONS_TAG}
    for tag in sorted(tags):
        if tag.startswith(tag_names.PLUGIN):
            plugin, _, fact = tag.removeprefix(tag_names.PLUGIN).rpartition(".")
            tag_of[plugin if fact == "checksum" else f"{fact} of {plugin}"] = tag
    return {name: tags[tag] for name, tag in tag_of.items() if tag in tags}


def _change(name: str, before: str, after: str) -> str:
    if name != "versions":
        return f"{before[:SHOWN_DIGITS]} → {after[:SHOWN_DIGITS]}"
    old = json.loads(before)
    new = json.loads(after)
    libraries = [library for library in old | new if old.get(library) != new.get(library)]
    return ", ".join(
        f"{library} {old.get(library, 'not recorded')} → {new.get(library, 'not recorded')}" for library in libraries
    )


def _scores(run: StoredRun) -> dict[str, float]:
    """The metric `objective` is a curve."""
    metrics = run.data.metrics
    return {name: metrics[name] for name in metrics if not name.endswith("_seconds") and name != "objective"}


def _equal(first: float, second: float) -> bool:
    return first == second or (math.isnan(first) and math.isnan(second))
