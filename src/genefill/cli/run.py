"""`genefill run`: one run or a sweep, and what is printed about it."""

import shlex
import sys
from argparse import Namespace
from collections import Counter
from contextlib import nullcontext
from typing import TYPE_CHECKING

from genefill.cli.importing import importing_libraries
from genefill.cli.show_config import as_yaml
from genefill.runs.hydra.composer import Composer, Plan
from genefill.support.compiled import keep_compiled
from genefill.support.display import aligned, number
from genefill.support.errors import Refusal
from genefill.tracking.store_process import importing_beside

if TYPE_CHECKING:
    from genefill.runs.pipeline import Result
    from genefill.runs.sweeps.sweep import Sweep
    from genefill.runs.sweeps.worker import Outcome


def main(options: Namespace) -> int:
    """The pipeline and MLflow are imported only after the config is composed, so that a mistake is refused quickly."""
    plan = Composer(options.config_dir).plan(options.overrides, options.multirun)
    if options.cfg:
        return _show_config(plan)
    if plan.is_sweep:
        return _run_sweep(plan)
    return _run_one(plan)


def _run_one(plan: Plan) -> int:
    job = plan.jobs[0]
    # A run with a time limit has a process of its own, which imports MLflow anyway.
    with importing_beside() if job.time_limit is None else nullcontext():
        with importing_libraries():
            from genefill.runs.pipeline import execute

        keep_compiled()
        show_run(execute(job, plan.resume))
    return 0


def _show_config(plan: Plan) -> int:
    for note in plan.notes:
        print(f"# note: {note}")
    print(as_yaml(plan.jobs), end="")
    return 0


def _run_sweep(plan: Plan) -> int:
    with importing_libraries():
        from genefill.runs.sweeps.sweep import sweep

    for note in plan.notes:
        print(f"note: {note}")
    keep_compiled()
    result = sweep(plan)
    show_sweep(result)
    leaderboard = _publish_leaderboard(result)
    if leaderboard:
        print(f"\n{leaderboard}")
        print(f"For more: genefill report {shlex.quote(plan.jobs[0].experiment)}. For the dashboard: genefill ui")

    all_skipped = len(result.having("skipped")) == len(plan.jobs)
    if result.having("failed") or result.trouble or all_skipped:
        return 1
    return 0


def show_run(result: Result) -> None:
    print(result.name)
    print(result.data)
    print()
    rows = [[name, number(value)] for name, value in result.metrics.items() if name != "converged"]
    rows += [[f"chosen {name}", number(value)] for name, value in result.chosen.items()]
    print(aligned(rows))
    print()
    for note in result.notes:
        print(f"note: {note}")
    print(f"MLflow run {result.run_id}; files in {result.folder}")


def _publish_leaderboard(result: Sweep) -> str:
    """Give the sweep's parent its leaderboard and report, and return what to print of them."""
    from genefill.report import sweep_page, terminal
    from genefill.report.comparison import Comparison
    from genefill.report.runs import tabulate

    if result.trouble or not (result.having("finished") or result.having("reused")):
        return ""
    try:
        comparison = Comparison.of(tabulate(result.stored_runs()))
        page = sweep_page.publish(comparison, result.store, result.parent, result.folder)
    except Refusal as reason:
        return f"There is no leaderboard: {reason}"
    return f"{terminal.as_text(comparison, with_details=False)}\n\nThe report is {page}"


def show_sweep(result: Sweep) -> None:
    """Print the runs' notes, what was skipped, what failed, and how many runs ended in each way."""
    _show_messages("note", result.having("finished"))
    _show_messages("skipped", result.having("skipped"))
    for outcome in result.having("failed"):
        print(f"failed: {outcome.job.name}: {outcome.message}", file=sys.stderr)
    if result.trouble:
        print(f"genefill: {result.trouble}; the results are in {result.folder}", file=sys.stderr)
    counts = ", ".join(f"{count} {status}" for status, count in result.counts().items())
    print(f"{len(result.outcomes)} runs: {counts}. MLflow parent {result.parent}")


def _show_messages(label: str, outcomes: list[Outcome]) -> None:
    """Print a message once for all the runs of one dataset, pattern and solver that gave it."""
    counts: Counter[tuple[str, str]] = Counter()
    for outcome in outcomes:
        if outcome.message:
            names = " ".join(outcome.job.names.values())
            counts[names, outcome.message] += 1
    for (names, message), count in counts.items():
        print(f"{label}: {names} ({count} runs): {message}")
