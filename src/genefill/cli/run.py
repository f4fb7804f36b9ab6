"""genefill run"""

import sys
from argparse import Namespace
from collections import Counter
from typing import TYPE_CHECKING

from genefill.runs.hydra.composer import Composer
from genefill.support.display import aligned, number

if TYPE_CHECKING:
    from genefill.runs.pipeline import Result
    from genefill.runs.sweeps.sweep import Sweep


def main(options: Namespace) -> int:
    plan = Composer(options.config_dir).plan(options.overrides, options.multirun)
    if not plan.is_sweep:
        from genefill.runs.pipeline import execute

        _show_run(execute(plan.jobs[0]))
        return 0

    from genefill.runs.sweeps.sweep import sweep

    for note in plan.notes:
        print(f"note: {note}")
    result = sweep(plan)
    _show_scores(result)
    show_sweep(result)
    print(f"To compare them: genefill report {plan.jobs[0].experiment}")
    return int(bool(result.having("failed") or result.trouble) or len(result.having("skipped")) == len(plan.jobs))


def _show_run(result: "Result") -> None:
    print(f"{result.name}\n{result.data}\n")
    rows = [[name, number(value)] for name, value in result.metrics.items() if name != "converged"]
    print(aligned(rows + [[f"chosen {name}", number(value)] for name, value in result.chosen.items()]))
    print("".join(f"\nnote: {note}" for note in result.notes))
    print(f"MLflow run {result.run_id}; files in {result.folder}")


def _show_scores(result: "Sweep") -> None:
    from genefill.metrics import headline

    scores: dict[tuple[str, str], list[float]] = {}
    for outcome in result.outcomes:
        if metric := headline(outcome.metrics):
            scores.setdefault((outcome.job.name.rpartition(" ")[0], metric), []).append(outcome.metrics[metric])
    rows = [[*key, number(sum(values) / len(values)), f"n={len(values)}"] for key, values in scores.items()]
    if 0 < len(rows) <= 40:
        print(aligned(rows))


def show_sweep(result: "Sweep") -> None:
    for status, label in (("finished", "note"), ("skipped", "skipped")):
        said = Counter((" ".join(o.job.names.values()), o.message) for o in result.having(status) if o.message)
        for (names, message), count in said.items():
            print(f"{label}: {names} ({count} runs): {message}")
    for outcome in result.having("failed"):
        print(f"failed: {outcome.job.name}: {outcome.message}", file=sys.stderr)
    if result.trouble:
        print(f"genefill: {result.trouble}; the results are in {result.folder}", file=sys.stderr)
    counts = [f"{len(result.having(status))} {status}" for status in ("finished", "reused", "skipped", "failed")]
    print(f"{len(result.outcomes)} runs: {', '.join(counts)}. MLflow parent {result.parent}")
