"""`genefill check`: run an experiment, and compare its scores with a baseline or accept them as the new one."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from genefill.cli.run import show_sweep
from genefill.report.baseline import Baseline, ScoresByRun, Verdict, write_junit
from genefill.runs.hydra.composer import Composer
from genefill.runs.hydra.groups import PACKAGED_EXPERIMENTS
from genefill.runs.sweeps.sweep import Sweep, sweep
from genefill.support.compiled import keep_compiled
from genefill.support.errors import Refusal


def main(options: Namespace) -> int:
    path = _baseline_path(options)
    is_first_update = options.update and not path.exists()
    baseline = Baseline.of(runs={}, tolerances={}) if is_first_update else Baseline.read(path)

    keep_compiled()
    result = _run_experiment(options)
    show_sweep(result)
    if options.update:
        _update(baseline, result, path)
        return 0

    verdicts = baseline.judge(_scores(result), _absences(result, baseline))
    _show_changes(verdicts)
    if options.junit:
        write_junit(verdicts, options.experiment, options.junit)
    passed = [verdict for verdict in verdicts if not verdict.faults]
    print(f"{len(passed)} of {len(verdicts)} runs hold to the baseline.")
    if not verdicts or len(passed) < len(verdicts):
        return 1
    return 0


def _baseline_path(options: Namespace) -> Path:
    if options.baseline:
        return options.baseline
    if options.experiment != "regression":
        raise Refusal(f"name the baseline of {options.experiment!r} with --baseline FILE")
    return PACKAGED_EXPERIMENTS / "regression.baseline.json"


def _run_experiment(options: Namespace) -> Sweep:
    """Every run is computed anew, since a stored one would say nothing of the code as it runs now."""
    overrides = [f"experiment={options.experiment}", *options.overrides]
    plan = Composer(options.config_dir).plan(overrides, multirun=True)
    if len({job.name for job in plan.jobs}) < len(plan.jobs):
        raise Refusal("two runs of the experiment have one name, so a baseline can't tell them apart")
    return sweep(replace(plan, resume=False))


def _scores(result: Sweep) -> ScoresByRun:
    return {outcome.job.name: outcome.metrics for outcome in result.having("finished")}


def _absences(result: Sweep, baseline: Baseline) -> dict[str, str]:
    """Why each run that should have scores has none. A skipped run is no fault, unless the baseline expects it."""
    absences = {}
    for outcome in result.outcomes:
        is_expected = outcome.job.name in baseline.runs
        if outcome.status == "failed" or (outcome.status == "skipped" and is_expected):
            absences[outcome.job.name] = outcome.message
    return absences


def _update(baseline: Baseline, result: Sweep, path: Path) -> None:
    """Write the new scores, with the old baseline's tolerances."""
    scores = _scores(result)
    if result.having("failed") or not scores:
        raise Refusal("the baseline is left as it was, since runs failed or none finished")
    path.parent.mkdir(parents=True, exist_ok=True)
    Baseline.of(scores, baseline.tolerances).write(path)
    print(f"Wrote the scores of {len(scores)} runs to {path}")


def _show_changes(verdicts: list[Verdict]) -> None:
    for verdict in verdicts:
        for fault in verdict.faults:
            print(f"REGRESSED: {verdict.run}: {fault}")
        for gain in verdict.gains:
            print(f"improved: {verdict.run}: {gain}")
