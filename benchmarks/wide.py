"""Every solver, scorer, format and report on generated data, at three sizes and in other shapes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import CAP_SECONDS, command, duration, gigabytes, isolated, once
from benchmarks.overheads import quietly, store_of
from genefill import Fit
from genefill.io.completed import Completed
from genefill.io.destination import Destination, write_all
from genefill.io.reading import read
from genefill.numerics.timing import timed
from genefill.runs import pipeline
from genefill.runs.hydra.composer import Composer
from genefill.scoring.base import Trial
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver, solver_configs
from genefill.tracking.store import Store

CASES = ["small", "usual", "×10", "tall", "wide", "1% missing", "90% missing"]
SOLVER_COLUMNS = ["solver", "data", *CASES, "growth", "compiling", "in a sweep", "command", "peak memory"]
OTHER_COLUMNS = ["what", *CASES[:3], "growth", "peak memory"]

# The dataset, the options that set its two sides, and those sides for the first five cases.
FAMILIES = {
    "screen": ("synthetic", "genes", "library", [(50, 60), (400, 500), (1265, 1581), (2000, 100), (100, 2000)]),
    "counts": ("synthetic_counts", "cells", "genes", [(100, 200), (500, 1500), (5000, 1500), (2500, 300), (150, 5000)]),
    "expression": ("synthetic_modules", "samples", "genes", [(15, 60), (40, 400), (40, 4000), (160, 100), (12, 1333)]),
}


def _overrides(family, case, solver, shrink=1.0):
    dataset, first, second, sizes = FAMILIES[family]
    rows, columns = sizes[CASES.index(case) if case in CASES[:5] else 1]
    fraction = {"1% missing": 0.01, "90% missing": 0.9}.get(case, 0.2)
    sides = [f"dataset.{first}={rows}", f"dataset.{second}={round(columns * shrink)}"]
    return [f"dataset={dataset}", *sides, "dataset.seed=77", f"missingness.fraction={fraction}", f"solver={solver}"]


def _trial(overrides):
    setup = pipeline.set_up(Composer().single(overrides))
    return setup, *setup.hidden()


def _growth(usual, large):
    """The exponent of time in the number of entries."""
    return f"{np.log10(large / usual):.1f}"


def _solver_times(name, family):
    def timing(case, shrink=1.0):
        setup, problem, _ = _trial(_overrides(family, case, name, shrink))
        with timed() as found:
            solve(setup.solver, problem)
        return found

    compiling = timing("usual").compile_seconds
    seconds = {case: timing(case).solve_seconds for case in CASES if case != "×10"}
    if extrapolated := 30 * seconds["usual"] > CAP_SECONDS:
        seconds["×10"] = seconds["usual"] * (timing("×10", 0.2).solve_seconds / seconds["usual"]) ** np.log2(10)
    else:
        seconds["×10"] = timing("×10").solve_seconds
    Store(None, name)
    sweep = quietly("run", "-m", *_overrides(family, "usual", name), "seed=1,2", f"tracking.experiment={name}") / 2
    return seconds, extrapolated, compiling, sweep


def _solver(name):
    kinds = named_solver(name).kinds
    for family, kind in (("screen", "interactions"), ("counts", "counts"), ("expression", "expression")):
        if kind in kinds and (kind == kinds[0] or name == "auto"):
            (seconds, extrapolated, compiling, sweep), peak = isolated(_solver_times, name, family)
            cold = command("-m", "genefill", "run", *_overrides(family, "usual", name))
            times = [duration(seconds[case]) + "†" * (extrapolated and case == "×10") for case in CASES]
            growth = _growth(seconds["usual"], seconds["×10"])
            yield [name, family, *times, growth, *map(duration, (compiling, sweep, cold)), gigabytes(peak)]


def _scorer_times(name, family, solver):
    seconds = []
    for case in ("small", *CASES[:3]):  # the first pays for imports
        setup, problem, holdout = _trial([*_overrides(family, case, solver), *[f"scorer=[{name}]"] * name.islower()])
        scorer = next(found for found in setup.scorers if type(found).__name__.lower() == name.lower())
        fit = solve(replace(setup.solver, rank=6) if solver == "nnscb" else setup.solver, problem)
        seconds.append(once(partial(scorer.score, Trial(setup.dataset, problem, holdout, fit)))[0])
    return {f"scorer {name}": seconds[1:]}


def _format_times(suffix):
    writing, reading = [], []
    for case in ("small", *CASES[:3]):
        setup, problem, _ = _trial(_overrides("screen", case, "zeros"))
        completed = Completed(replace(setup.dataset, values=problem.values), Fit(estimate=setup.dataset.values))
        destination = Destination(Path(f"out{suffix}"))
        writing.append(once(lambda d=destination, c=completed: write_all(d.writers(c)))[0])
        reading.append(once(partial(read, destination.path))[0])
    return {f"writing {suffix}": writing[1:], f"reading {suffix}": reading[1:]}


def _report_times():
    quietly("run", "-m", "solver=mean,lls", "seed=range(10)", "tracking.uri=twenty")
    stores = ["twenty", *(store_of(copies, "twenty", f"times{copies}") for copies in (1, 10, 100))]
    seconds = [quietly("report", "genefill", "--uri", store, "-o", "page.html") for store in stores]
    return {"`report -o` on 20, 200 and 2,000 runs": seconds[1:]}


def _other(work, *arguments):
    found, peak = isolated(work, *arguments)
    for what, seconds in found.items():
        yield [what, *map(duration, seconds), _growth(*seconds[1:]), gigabytes(peak)]


SOLVERS = {f"solver={name}": partial(_solver, name) for name in solver_configs()}
_SCORERS = {
    ("screen", "mean"): ["HiddenEntries", "clustering"],
    ("counts", "count_model"): ["CellTypes", "separability", "embedding", "dispersion", "zeros", "differential"],
    ("expression", "nnscb"): ["Modules"],
    ("expression", "lp_slgn"): ["Edges", "topology"],
}
OTHERS = {f"scorer={n}": partial(_other, _scorer_times, n, *given) for given, names in _SCORERS.items() for n in names}
OTHERS |= {s: partial(_other, _format_times, s) for s in (".tsv", ".xlsx", ".parquet", ".npy", ".h5ad")}
OTHERS["report"] = partial(_other, _report_times)
