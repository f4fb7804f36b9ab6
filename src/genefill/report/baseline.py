"""Scores that a project has accepted, and how a new run of its experiment compares with them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self
from xml.etree import ElementTree

from pydantic import BaseModel, ConfigDict, ValidationError

from genefill.io.results import atomically
from genefill.metrics import direction
from genefill.support.display import number
from genefill.support.errors import Refusal
from genefill.support.options import NonNegative

DEFAULT_TOLERANCE = 0.005
"""Both the absolute and the relative tolerance of a new metric. It leaves room for rounding on another machine."""

SIGNIFICANT_DIGITS = 6
"""The digits of a score that a baseline keeps. Further ones are far inside the tolerance, and would clutter a diff."""

ScoresByRun = Mapping[str, Mapping[str, float]]
"""Each run's metrics, under the run's name."""


class Tolerance(BaseModel):
    """A score may move by the absolute amount, plus the relative one times its size in the baseline."""

    model_config = ConfigDict(extra="forbid")
    absolute: NonNegative = DEFAULT_TOLERANCE
    relative: NonNegative = DEFAULT_TOLERANCE


@dataclass(frozen=True)
class Verdict:
    """What went wrong with a run, and what got better. A run with no faults passes."""

    run: str
    faults: list[str] = field(default_factory=list)
    gains: list[str] = field(default_factory=list)


class Baseline(BaseModel):
    """The file that docs/regression.md describes. A score of ``None`` is undefined."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    format: Literal[1]
    tolerances: dict[str, Tolerance]
    runs: dict[str, dict[str, float | None]]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            raise Refusal(f"there is no baseline at {path}; make one with --update") from None
        except UnicodeDecodeError:
            raise Refusal(f"the baseline {path} is not UTF-8 text") from None
        except ValidationError as error:
            first_fault = error.errors()[0]
            place = " ".join(map(str, first_fault["loc"]))
            raise Refusal(f"{path} is not a baseline: {place}: {first_fault['msg']}") from None

    @classmethod
    def of(cls, runs: ScoresByRun, tolerances: Mapping[str, Tolerance]) -> Self:
        """A baseline that accepts these scores. A guarded metric that has no tolerance gets the default one."""
        accepted = {}
        guarded_metrics: set[str] = set()
        for name, scores in runs.items():
            accepted[name] = {
                metric: _as_stored(score) for metric, score in scores.items() if _is_guarded(metric, tolerances)
            }
            guarded_metrics.update(accepted[name])
        defaults = {metric: Tolerance() for metric in sorted(guarded_metrics)}
        return cls(format=1, tolerances=defaults | dict(tolerances), runs=accepted)

    def write(self, path: Path) -> None:
        text = json.dumps(self.model_dump(), indent=2, ensure_ascii=False)
        with atomically(path) as unfinished:
            unfinished.write_text(text + "\n", encoding="utf-8")

    def judge(self, runs: ScoresByRun, absences: Mapping[str, str]) -> list[Verdict]:
        """A verdict on each run that the baseline or the experiment has. `absences` says why a run gave no scores."""
        verdicts = []
        for name in dict.fromkeys([*self.runs, *runs, *absences]):
            if name not in runs:
                reason = absences.get(name, "it was not run")
                verdicts.append(Verdict(name, faults=[f"missing: {reason}"]))
            elif name not in self.runs:
                verdicts.append(Verdict(name, faults=["missing from the baseline; accept it with --update"]))
            else:
                verdicts.append(self._judge_scores(name, runs[name]))
        return verdicts

    def _judge_scores(self, name: str, scores: Mapping[str, float]) -> Verdict:
        """A move past the tolerance is a fault unless it is to the better side. So is a score that is now undefined."""
        verdict = Verdict(name)
        for metric, old in self.runs[name].items():
            if old is None:
                continue
            new = scores.get(metric, math.nan)
            tolerance = self.tolerances.get(metric, Tolerance())
            allowed = tolerance.absolute + tolerance.relative * abs(old)
            if abs(new - old) <= allowed:
                continue
            change = f"{metric} {number(old)} → {number(new)} (tolerance {allowed:.2g})"
            improvement = (new - old) * direction(metric)
            if improvement > 0:
                verdict.gains.append(change)
            else:
                verdict.faults.append(change)
        return verdict


def _is_guarded(metric: str, tolerances: Mapping[str, Tolerance]) -> bool:
    """A metric is guarded if the user gave it a tolerance, or if it has a better side and is not a timing."""
    if metric in tolerances:
        return True
    return direction(metric) != 0 and not metric.endswith("seconds")


def _as_stored(score: float) -> float | None:
    if not math.isfinite(score):
        return None
    return float(f"{score:.{SIGNIFICANT_DIGITS}g}")


def write_junit(verdicts: list[Verdict], experiment: str, path: Path) -> None:
    """Write the verdicts as JUnit XML, which CI services display, with a test case for each run."""
    failed = [verdict for verdict in verdicts if verdict.faults]
    suite = ElementTree.Element("testsuite", name=experiment, tests=str(len(verdicts)), failures=str(len(failed)))
    for verdict in verdicts:
        case = ElementTree.SubElement(suite, "testcase", classname=experiment, name=verdict.run)
        if verdict.faults:
            ElementTree.SubElement(case, "failure", message="; ".join(verdict.faults))
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(suite).write(path, encoding="utf-8", xml_declaration=True)
