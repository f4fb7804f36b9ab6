"""Every solver, scorer, format and report on generated data, at three sizes and in other shapes."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.families import COUNTS, EXPRESSION, SCREEN, UNUSUAL_FRACTIONS, Family, overrides_for, set_up
from benchmarks.harness import Case, Row, duration, gigabytes, isolated, once, time_in_process, time_python
from benchmarks.stores import enlarged_store
from genefill import Fit
from genefill.io.completed import Completed
from genefill.io.destination import Destination, write_all
from genefill.io.reading import read
from genefill.numerics.timing import Timing, timed
from genefill.scoring.base import Trial
from genefill.solvers.base import solve
from genefill.solvers.registry import named_solver, solver_configs
from genefill.tracking.store import Store

SIZES = ["small", "usual", "×10"]
"""The variants of a dataset that everything is timed on. The last has ten times the usual number of entries."""

VARIANTS = [*SIZES, "tall", "wide", *UNUSUAL_FRACTIONS]
"""The variants that solvers are timed on."""

MOST_SECONDS = 120
"""A fit at ten times the size that might take longer than this is extrapolated from twice the size."""

WORST_SLOWDOWN = 30
"""How many times as long ten times the entries might take. This is about a growth exponent of 1.5."""

SOLVER_COLUMNS = ["solver", "data", *VARIANTS, "growth", "compiling", "in a sweep", "command", "peak memory"]
OTHER_COLUMNS = ["what", *SIZES, "growth", "peak memory"]


def _growth(usual_seconds: float, tenfold_seconds: float) -> str:
    """The exponent of time in the number of entries."""
    return f"{np.log10(tenfold_seconds / usual_seconds):.1f}"


class SolverTimes(NamedTuple):
    """One solver's times on one family, in seconds.

    Attributes:
        by_variant: A warm fit of each variant.
        extrapolated: Whether the time at ten times the size was extrapolated.
        compiling: The first call's compilation, at the usual size.
        in_a_sweep: A whole run within a sweep, at the usual size.
    """

    by_variant: dict[str, float]
    extrapolated: bool
    compiling: float
    in_a_sweep: float


def _time_solve(solver: str, family: Family, variant: str, column_share: float = 1.0) -> Timing:
    setup = set_up(overrides_for(family, variant, solver, column_share))
    problem, _ = setup.hidden()
    with timed() as timing:
        solve(setup.solver, problem)
    return timing


def _solver_times(solver: str, family: Family) -> SolverTimes:
    compiling = _time_solve(solver, family, "usual").compile_seconds
    seconds = {variant: _time_solve(solver, family, variant).solve_seconds for variant in VARIANTS if variant != "×10"}

    extrapolated = WORST_SLOWDOWN * seconds["usual"] > MOST_SECONDS
    if extrapolated:
        at_twice_the_size = _time_solve(solver, family, "×10", column_share=2 / 10).solve_seconds
        slowdown_per_doubling = at_twice_the_size / seconds["usual"]
        seconds["×10"] = seconds["usual"] * slowdown_per_doubling ** np.log2(10)
    else:
        seconds["×10"] = _time_solve(solver, family, "×10").solve_seconds

    Store(None, solver)  # The database is made now, so that the sweep's time doesn't include that.
    overrides = overrides_for(family, "usual", solver)
    two_runs = time_in_process("run", "-m", *overrides, "seed=1,2", f"tracking.experiment={solver}")
    return SolverTimes(seconds, extrapolated, compiling, in_a_sweep=two_runs / 2)


def _solver_rows(solver: str) -> Iterator[Row]:
    """A solver is timed on the first kind of data that it declares. `auto` differs by kind, so it gets them all."""
    kinds = named_solver(solver).kinds
    if solver != "auto":
        kinds = kinds[:1]
    for family in (SCREEN, COUNTS, EXPRESSION):
        if family.kind in kinds:
            yield _solver_row(solver, family)


def _solver_row(solver: str, family: Family) -> Row:
    times, peak_bytes = isolated(_solver_times, solver, family)
    whole_command = time_python("-m", "genefill", "run", *overrides_for(family, "usual", solver))
    durations = {variant: duration(times.by_variant[variant]) for variant in VARIANTS}
    if times.extrapolated:
        durations["×10"] += "†"
    return [
        solver,
        family.name,
        *durations.values(),
        _growth(times.by_variant["usual"], times.by_variant["×10"]),
        duration(times.compiling),
        duration(times.in_a_sweep),
        duration(whole_command),
        gigabytes(peak_bytes),
    ]


def solver_cases() -> dict[str, Case]:
    """`command` has no program by default. The leaderboard times it on real ones."""
    return {f"solver={solver}": partial(_solver_rows, solver) for solver in solver_configs() if solver != "command"}


class ScorerCase(NamedTuple):
    """A scorer, and the data and the solver that give it something to score.

    A scorer that must be asked for is named by its config, and one that always runs by its class.
    """

    name: str
    family: Family
    solver: str
    asked_for: bool = True


SCORERS = [
    ScorerCase("HiddenEntries", SCREEN, "mean", asked_for=False),
    ScorerCase("clustering", SCREEN, "mean"),
    ScorerCase("CellTypes", COUNTS, "count_model", asked_for=False),
    ScorerCase("separability", COUNTS, "count_model"),
    ScorerCase("embedding", COUNTS, "count_model"),
    ScorerCase("dispersion", COUNTS, "count_model"),
    ScorerCase("zeros", COUNTS, "count_model"),
    ScorerCase("differential", COUNTS, "count_model"),
    ScorerCase("Modules", EXPRESSION, "nnscb", asked_for=False),
    ScorerCase("Edges", EXPRESSION, "lp_slgn", asked_for=False),
    ScorerCase("topology", EXPRESSION, "lp_slgn"),
]

TimesBySize = dict[str, list[float]]
"""For each thing that was timed, its seconds at each of `SIZES`."""


def _scorer_times(case: ScorerCase) -> TimesBySize:
    _time_scorer(case, "small")  # The first call pays for imports.
    return {f"scorer {case.name}": [_time_scorer(case, size) for size in SIZES]}


def _time_scorer(case: ScorerCase, size: str) -> float:
    overrides = overrides_for(case.family, size, case.solver)
    if case.asked_for:
        overrides.append(f"scorer=[{case.name}]")
    if case.solver == "nnscb":
        overrides.append("solver.rank=6")  # This is the number of planted modules, and giving it saves tuning.
    setup = set_up(overrides)
    problem, holdout = setup.hidden()
    trial = Trial(setup.dataset, problem, holdout, solve(setup.solver, problem))
    scorer = next(scorer for scorer in setup.scorers if type(scorer).__name__.lower() == case.name.lower())
    return once(partial(scorer.score, trial)).seconds


def _format_times(suffix: str) -> TimesBySize:
    writing = []
    reading = []
    # The first round pays for imports, and is left out of the results.
    for size in ("small", *SIZES):
        setup = set_up(overrides_for(SCREEN, size, "zeros"))
        problem, _ = setup.hidden()
        whole = setup.dataset.values
        completed = Completed(setup.source.changed(values=problem.values), whole, Fit(estimate=whole))
        destination = Destination(Path(f"out{suffix}"))
        writing.append(once(lambda d=destination, c=completed: write_all(d.writers(c)))[0])
        reading.append(once(partial(read, destination.path)).seconds)
    return {f"writing {suffix}": writing[1:], f"reading {suffix}": reading[1:]}


def _report_times() -> TimesBySize:
    time_in_process("run", "-m", "solver=mean,lls", "seed=range(10)", "tracking.uri=twenty")
    stores = [enlarged_store("twenty", f"times{copies}", copies) for copies in (1, 10, 100)]
    _time_report("twenty")  # The first call pays for imports.
    return {"`report -o` on 20, 200 and 2,000 runs": [_time_report(store) for store in stores]}


def _time_report(store: str) -> float:
    return time_in_process("report", "genefill", "--uri", store, "-o", "page.html")


def _rows_by_size(measure: Callable[..., TimesBySize], *arguments: object) -> Iterator[Row]:
    times, peak_bytes = isolated(measure, *arguments)
    for what, (small, usual, tenfold) in times.items():
        yield [
            what,
            duration(small),
            duration(usual),
            duration(tenfold),
            _growth(usual, tenfold),
            gigabytes(peak_bytes),
        ]


def other_cases() -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for scorer in SCORERS:
        cases[f"scorer={scorer.name}"] = partial(_rows_by_size, _scorer_times, scorer)
    for suffix in (".tsv", ".xlsx", ".parquet", ".npy", ".h5ad"):
        cases[suffix] = partial(_rows_by_size, _format_times, suffix)
    cases["report"] = partial(_rows_by_size, _report_times)
    return cases
