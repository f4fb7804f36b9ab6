"""`genefill report`: compare the solvers of an experiment, on the terminal and as a web page."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from genefill.metrics import headline
from genefill.report import tables
from genefill.report.runs import RunTable, tabulate
from genefill.report.statistics import summarize
from genefill.support.display import aligned
from genefill.support.errors import Refusal, unknown
from genefill.tracking import tag_names
from genefill.tracking.store import Store, StoredRun, StoreError


def main(options: Namespace) -> int:
    if options.output and options.output.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"the report is a web page, so {options.output} should end in .html")
    store = Store(options.uri, options.experiment, create=False)
    runs = store.runs()
    table = tabulate(runs)
    if table.labels.empty:
        raise Refusal(f"the experiment {options.experiment!r} has no run that has ended")

    summaries = _summaries(table, options.metric, options.reference)
    for metric, summary in summaries.items():
        print(aligned(tables.cells(summary, metric)))
        print()
    print("Differences are paired by mask; p-values are Holm-corrected within a dataset, pattern and fraction.")

    if options.output:
        from genefill.report.page import write_page

        every_run = pd.concat([table.labels, table.metrics], axis=1)
        write_page(options.output, options.experiment, every_run, summaries, options.reference)
        print(f"Wrote {options.output}, with its tables and figures beside it.")
        _attach_to_latest_sweep(options.output, runs, store)
    return 0


def _summaries(table: RunTable, asked_metrics: list[str], reference: str | None) -> dict[str, pd.DataFrame]:
    """A summary of each metric that was asked for, or else of the headline metrics."""
    solvers = set(table.labels.solver)
    if reference and reference not in solvers:
        raise unknown("reference solver", reference, solvers)
    for metric in asked_metrics:
        if metric not in table.metrics:
            raise unknown("metric", metric, table.metrics.columns)

    summaries = {}
    for metric in asked_metrics or _headline_metrics(table.metrics):
        summary = summarize(table.labels, table.metrics, metric, reference)
        if not summary.empty:
            summaries[metric] = summary
    if not summaries:
        failed = sum(table.labels.status != "FINISHED")
        raise Refusal(f"none of the {len(table.labels)} runs ({failed} failed) has a score to compare; try --metric")
    return summaries


def _headline_metrics(metrics: pd.DataFrame) -> list[str]:
    """Runs on different kinds of data have different metrics, and each set of metrics has its own headline."""
    headlines = set()
    for is_present in metrics.notna().drop_duplicates().to_numpy():
        metric = headline(metrics.columns[is_present])
        if metric:
            headlines.add(metric)
    return sorted(headlines)


def _attach_to_latest_sweep(page: Path, runs_newest_first: list[StoredRun], store: Store) -> None:
    sweeps = [run for run in runs_newest_first if tag_names.SWEEP in run.data.tags]
    if not sweeps:
        return
    try:
        store.attach(sweeps[0].info.run_id, page)
    except StoreError as error:
        print(f"note: the page was not logged to the sweep: {error}")
