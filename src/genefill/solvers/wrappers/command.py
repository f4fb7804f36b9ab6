"""A program in any language as a solver."""

import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from genefill.data.dataset import Kind, Problem
from genefill.data.fit import Fit
from genefill.io.table import Table
from genefill.io.writing import write_text
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.wrappers.outside import Rows, estimate_by
from genefill.support.config_folder import find_file
from genefill.support.errors import NotApplicable, ProgramFailed, Refusal, one_line
from genefill.support.options import Positive
from genefill.support.programs import run_program

Arguments = tuple[str | int | float, ...]

VERSION_SECONDS = 120
"""Loading a large library from a cluster's shared disk can take over a minute."""


@dataclass(frozen=True)
class Command:
    """A program that reads a matrix with holes from one file, and writes it to another with the holes filled.

    Both files are tab-separated, with a header and a first column of labels, and `NA` in the holes. The program
    runs in the working folder, with no shell between. What it prints is kept as the run's output.txt.

    Args:
        command: The program and its arguments. In them `{input}`, `{output}`, `{seed}`, `{python}` and `{NAME}` for
            each of the options are replaced. A file is looked for in the config folder, then in the working folder.
        options: Values for the command, which a sweep or `tuned` can vary.
        files: Other files that decide the result. A change in one, or in one that the command names, makes a sweep
            run it again.
        version: A command that prints the program's version. If it fails, the solver is skipped as not installed.
        time_limit: The seconds that one fit may take.
        rows: What the files have in their rows: "samples", "genes", or whichever side is "longest".
        kinds: The kinds of data that it takes. In counts, the holes are zeros.
    """

    command: Annotated[Arguments, Field(min_length=1)]
    options: dict[str, Any] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    version: Arguments = ()
    time_limit: Positive = 3600
    rows: Rows = "genes"
    kinds: tuple[Kind, ...] = REAL_VALUED

    outputs = ("estimate",)

    def __post_init__(self) -> None:
        text = " ".join(map(str, self.command))
        for name in ("input", "output", *self.options):
            if f"{{{name}}}" not in text:
                raise Refusal(f"solver.command must pass '{{{name}}}' to the program")

    def dependencies(self) -> list[Path | str]:
        arguments = self._expanded(self.command, {})
        if shutil.which(arguments[0]) is None:
            raise NotApplicable(f"the program {arguments[0]!r} isn't installed, or isn't executable")
        found: list[Path | str] = []
        for name in self.files:
            path = find_file(name)
            if path is None:
                raise Refusal(f"solver.files: {name} is in neither the config folder nor the working folder")
            found.append(path)
        found += [path for path in map(find_file, arguments) if path is not None]
        if self.version:
            found.append(printed_version(tuple(self._expanded(self.version, {}))))
        return found

    def fit(self, problem: Problem) -> Fit:
        logs = {}

        def run_on(given: pd.DataFrame) -> np.ndarray:
            filled, logs["output"] = self._run(_with_distinct_labels(given), problem.seed)
            return filled

        return Fit(estimate=estimate_by(run_on, self._name, problem, self.rows), logs=logs)

    @property
    def _name(self) -> str:
        """The program, with its script if that is a file."""
        program, *arguments = self._expanded(self.command, {})
        scripts = [argument for argument in arguments if find_file(argument)]
        return " ".join(Path(word).name for word in [program, *scripts[:1]])

    def _run(self, given: pd.DataFrame, seed: int) -> tuple[np.ndarray, str]:
        """The filled matrix, and what the program printed."""
        with tempfile.TemporaryDirectory(prefix="genefill-") as folder:
            holes = Path(folder, "holes.tsv")
            filled = Path(folder, "filled.tsv")
            write_text(holes, Table.of(given), given.to_numpy(), "\t", hole="NA")
            arguments = self._expanded(self.command, {"input": holes, "output": filled, "seed": seed})
            ended = run_program(arguments, self.time_limit)

            if ended.status is None:
                fault = f"was stopped at solver.time_limit, {self.time_limit:g} s"
            elif ended.status != 0:
                fault = f"ended with status {ended.status}: {ended.last_words}"
            elif not filled.exists():
                fault = f"wrote no {{output}}: {ended.last_words}"
            else:
                try:
                    return _read_like(given, filled), ended.output
                except ValueError as error:
                    fault = f"wrote a file that isn't laid out like its input ({one_line(error)})"
        raise ProgramFailed(f"{self._name} {fault}", ended.output)

    def _expanded(self, arguments: Sequence[object], values: Mapping[str, object]) -> list[str]:
        """Any other word in braces is left as it is, since it may be the program's own syntax."""
        known = {"python": sys.executable, **self.options, **values}
        texts = [re.sub(r"\{(\w+)\}", lambda name: str(known.get(name[1], name[0])), str(text)) for text in arguments]
        return [str(find_file(text) or text) for text in texts]


@cache
def printed_version(arguments: tuple[str, ...]) -> str:
    if shutil.which(arguments[0]) is None:
        raise NotApplicable(f"the program {arguments[0]!r} isn't installed, or isn't executable")
    ended = run_program(arguments, VERSION_SECONDS)
    if ended.status != 0:
        raise NotApplicable(f"it isn't installed, since the command for its version failed: {ended.last_words}")
    return ended.output.strip()


def _with_distinct_labels(given: pd.DataFrame) -> pd.DataFrame:
    return given.set_axis(_distinct(given.index).rename("label")).set_axis(_distinct(given.columns), axis="columns")


def _distinct(labels: pd.Index) -> pd.Index:
    """R refuses row names that repeat, so then each gets its position too."""
    texts = pd.Index([str(label) for label in labels], object)
    if texts.is_unique:
        return texts
    return pd.Index([f"{label}_{position}" for position, label in enumerate(texts, 1)], object)


def _read_like(given: pd.DataFrame, path: Path) -> np.ndarray:
    """A program may sort the lines, and then their labels place them. If it changed the labels, their order does."""
    lines = pd.read_table(path, index_col=0, converters={0: str})
    lines.index = lines.index.astype(str)
    if _places(given.index, lines.index) is None and _places(given.columns, lines.index) is not None:
        lines = lines.T
    if lines.shape != given.shape:
        raise Refusal(f"besides a header and labels it has the shape {lines.shape}, not {given.shape}")
    if (rows := _places(given.index, lines.index)) is not None:
        lines = lines.iloc[rows]
    if (columns := _places(given.columns, lines.columns)) is not None:
        lines = lines.iloc[:, columns]
    return lines.to_numpy(float)


def _places(labels: pd.Index, written: pd.Index) -> np.ndarray | None:
    """Where each label is among those that were written, as it is or as R renames it. None if any is lost."""
    for wanted, found in ((labels, written), (_as_r_names(labels), _as_r_names(written))):
        if wanted.is_unique and sorted(wanted) == sorted(found):
            return found.get_indexer(wanted)
    return None


def _as_r_names(labels: pd.Index) -> pd.Index:
    """R's readers turn a column's punctuation into dots, and put an X before a leading digit. Both are left out."""
    return pd.Index([re.sub(r"[\W_]", "", label).lstrip("X") for label in labels], object)
