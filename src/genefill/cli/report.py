"""genefill report"""

from argparse import Namespace

import pandas as pd

from genefill.metrics import headline
from genefill.report import tables
from genefill.report.runs import tabulate
from genefill.report.statistics import summarize
from genefill.support.display import aligned
from genefill.support.errors import Refusal, unknown
from genefill.tracking.store import SWEEP, Store, StoreError, talking_to


def main(options: Namespace) -> int:
    if options.output and options.output.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"the report is a web page, so {options.output} should end in .html")
    store = Store(options.uri, options.experiment, create=False)
    runs = store.runs()
    labels, metrics = tabulate(runs)
    if labels.empty:
        raise Refusal(f"the experiment {options.experiment!r} has no run that has ended")
    if options.reference and options.reference not in set(labels.solver):
        raise unknown("reference solver", options.reference, set(labels.solver))
    summaries = {m: summarize(labels, metrics, m, options.reference) for m in _chosen(metrics, options.metric)}
    summaries = {metric: summary for metric, summary in summaries.items() if not summary.empty}
    if not summaries:
        failed = sum(labels.status != "FINISHED")
        raise Refusal(f"none of the {len(labels)} runs ({failed} failed) has a score to compare; try --metric")
    print("\n\n".join(aligned(tables.cells(summary, metric)) for metric, summary in summaries.items()))
    print("\nDifferences are paired by mask; p-values are Holm-corrected within a dataset, pattern and fraction.")

    if options.output:
        from genefill.report.page import write_page

        every_run = pd.concat([labels, metrics], axis=1)
        write_page(options.output, options.experiment, every_run, summaries, options.reference)
        print(f"Wrote {options.output}, with its tables and figures beside it.")
        if parent := next((run for run in runs if SWEEP in run.data.tags), None):
            try:
                with talking_to(store.uri):
                    store.client.log_artifact(parent.info.run_id, str(options.output))
            except StoreError as error:
                print(f"note: the page was not logged to the sweep: {error}")
    return 0


def _chosen(metrics: pd.DataFrame, asked: list[str]) -> list[str]:
    """Those asked for, or else the headline metric of each sort of run."""
    for name in asked:
        if name not in metrics:
            raise unknown("metric", name, metrics.columns)
    sorts = (headline(metrics.columns[present]) for present in metrics.notna().drop_duplicates().to_numpy())
    return asked or sorted({name for name in sorts if name})
