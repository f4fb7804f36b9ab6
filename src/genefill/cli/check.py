"""genefill check"""

from argparse import Namespace
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from genefill.cli.run import show_sweep
from genefill.report.baseline import Baseline, write_junit
from genefill.runs.hydra.composer import Composer
from genefill.runs.sweeps.sweep import sweep
from genefill.support.errors import Refusal


def main(options: Namespace) -> int:
    if options.baseline is None and options.experiment != "regression":
        raise Refusal(f"name the baseline of {options.experiment!r} with --baseline FILE")
    path = options.baseline or Path(str(files("genefill.experiments") / "regression.baseline.json"))
    is_new = options.update and not path.exists()
    baseline = Baseline.of({}, {}) if is_new else Baseline.read(path)
    plan = Composer(options.config_dir).plan([f"experiment={options.experiment}", *options.overrides], True)
    if len({job.name for job in plan.jobs}) < len(plan.jobs):
        raise Refusal("two runs of the experiment have one name, so a baseline can't tell them apart")

    result = sweep(replace(plan, resume=False))
    show_sweep(result)
    runs = {outcome.job.name: outcome.metrics for outcome in result.having("finished")}
    if options.update:
        if result.having("failed") or not runs:
            raise Refusal("the baseline is left as it was, since runs failed or none finished")
        path.parent.mkdir(parents=True, exist_ok=True)
        Baseline.of(runs, baseline.tolerances).write(path)
        print(f"Wrote the scores of {len(runs)} runs to {path}")
        return 0

    absent = [o for o in result.outcomes if o.status == "failed" or (o.message and o.job.name in baseline.runs)]
    verdicts = baseline.judge(runs, {outcome.job.name: outcome.message for outcome in absent})
    for verdict in verdicts:
        for label, lines in (("REGRESSED", verdict.faults), ("improved", verdict.gains)):
            for line in lines:
                print(f"{label}: {verdict.run}: {line}")
    if options.junit:
        write_junit(verdicts, options.experiment, options.junit)
    failing = sum(bool(verdict.faults) for verdict in verdicts)
    print(f"{len(verdicts) - failing} of {len(verdicts)} runs hold to the baseline.")
    return int(failing > 0 or not verdicts)
