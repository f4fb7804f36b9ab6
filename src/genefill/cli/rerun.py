"""`genefill rerun`: repeat a recorded run, and say what differs."""

from argparse import Namespace
from collections.abc import Iterator

from genefill.cli.run import show_run
from genefill.runs.rerun.differences import Differences
from genefill.runs.rerun.repeat import Repeat
from genefill.support.compiled import keep_compiled
from genefill.support.display import aligned, listed
from genefill.tracking.lookup import FoundRun


def main(options: Namespace) -> int:
    """The status is 1 if a score differs by more than rounding."""
    repeat = Repeat.of(FoundRun.by_id(options.run_id, options.uri), options.config_dir, options.trust)
    print(f"Repeating run {repeat.job.origin} of the experiment {repeat.job.experiment}.")
    for code in repeat.outside_code:
        print(f"It executes {code}, which isn't packaged.")
    for note in repeat.notes:
        print(f"note: {note}")
    print(flush=True)

    keep_compiled()
    result, differences = repeat.run()
    show_run(result)
    print()
    print("\n".join(_account(differences, repeat.original.run.info.status)))
    return 0 if differences.scores_agree else 1


def _account(differences: Differences, first_status: str) -> Iterator[str]:
    if differences.same:
        yield f"The same: {', '.join(differences.same)}."
    for name, change in differences.changed.items():
        yield f"Differs: {name} ({change})."
    if differences.unknown:
        yield f"Not recorded by the first run: {', '.join(differences.unknown)}."
    if differences.lone_scores:
        yield f"Only one of the runs has {listed(differences.lone_scores)}."

    if not differences.compared_scores:
        yield f"The first run is {first_status}, and has no scores to compare."
    elif not differences.changed_scores:
        yield f"The scores are exactly the same ({differences.compared_scores} compared)."
    else:
        extent = ", by rounding alone" if differences.scores_agree else ""
        yield f"{len(differences.changed_scores)} of {differences.compared_scores} scores differ{extent}:"
        rows = [[name, repr(old), repr(new)] for name, (old, new) in differences.changed_scores.items()]
        yield aligned([["", "first", "now"], *rows])
