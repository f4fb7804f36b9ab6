"""Scores that a project has accepted, and how a new run of its experiment compares with them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self
from xml.etree import ElementTree

from pydantic import BaseModel, ConfigDict, ValidationError

from genefill.io.results import atomically
from genefill.metrics import direction
from genefill.support.display import number
from genefill.support.errors import Refusal
from genefill.support.options import NonNegative

Runs = Mapping[str, Mapping[str, float]]


class Tolerance(BaseModel):
    """A score may move by the absolute amount, plus the relative one times its size in the baseline."""

    model_config = ConfigDict(extra="forbid")
    absolute: NonNegative = 0.005
    relative: NonNegative = 0.005


@dataclass(frozen=True)
class Verdict:
    """What went wrong with a run, and what got better."""

    run: str
    faults: list[str]
    gains: list[str]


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
            fault = error.errors()[0]
            raise Refusal(f"{path} is not a baseline: {' '.join(map(str, fault['loc']))}: {fault['msg']}") from None

    @classmethod
    def of(cls, runs: Runs, tolerances: Mapping[str, Tolerance]) -> Self:
        """Guards the scores that have a better side, and any other that has a tolerance. Never a timing."""

        def guarded(metric: str) -> bool:
            return metric in tolerances or (direction(metric) != 0 and not metric.endswith("seconds"))

        kept = {
            name: {m: float(f"{v:.6g}") if math.isfinite(v) else None for m, v in scores.items() if guarded(m)}
            for name, scores in runs.items()
        }
        defaults = {metric: Tolerance() for metric in sorted(set().union(*kept.values()))}
        return cls(format=1, tolerances=defaults | dict(tolerances), runs=kept)

    def write(self, path: Path) -> None:
        with atomically(path) as partial:
            partial.write_text(json.dumps(self.model_dump(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

    def judge(self, runs: Runs, absences: Mapping[str, str]) -> list[Verdict]:
        """`absences` says why a run gave no scores."""
        verdicts = []
        for name in dict.fromkeys([*self.runs, *runs, *absences]):
            if name not in runs:
                verdicts.append(Verdict(name, [f"missing: {absences.get(name, 'it was not run')}"], []))
            elif name not in self.runs:
                verdicts.append(Verdict(name, ["missing from the baseline; accept it with --update"], []))
            else:
                verdicts.append(self._compared(name, runs[name]))
        return verdicts

    def _compared(self, name: str, scores: Mapping[str, float]) -> Verdict:
        verdict = Verdict(name, [], [])
        for metric, old in self.runs[name].items():
            if old is None:
                continue
            tolerance = self.tolerances.get(metric, Tolerance())
            new, allowed = scores.get(metric, math.nan), tolerance.absolute + tolerance.relative * abs(old)
            if not abs(new - old) <= allowed:
                said = verdict.gains if (new - old) * direction(metric) > 0 else verdict.faults
                said.append(f"{metric} {number(old)} → {number(new)} (tolerance {allowed:.2g})")
        return verdict


def write_junit(verdicts: list[Verdict], experiment: str, path: Path) -> None:
    failures = str(sum(bool(verdict.faults) for verdict in verdicts))
    suite = ElementTree.Element("testsuite", name=experiment, tests=str(len(verdicts)), failures=failures)
    for verdict in verdicts:
        case = ElementTree.SubElement(suite, "testcase", classname=experiment, name=verdict.run)
        if verdict.faults:
            ElementTree.SubElement(case, "failure", message="; ".join(verdict.faults))
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(suite).write(path, encoding="utf-8", xml_declaration=True)
