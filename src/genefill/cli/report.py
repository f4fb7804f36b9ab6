"""`genefill report`: compare the solvers of an experiment, on the terminal and as a web page."""

from argparse import Namespace
from pathlib import Path

from genefill.report.comparison import Comparison
from genefill.report.runs import tabulate
from genefill.report.terminal import as_text
from genefill.support.errors import Refusal
from genefill.tracking import tag_names
from genefill.tracking.store import Store, StoredRun, StoreError


def main(options: Namespace) -> int:
    if options.output and options.output.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"the report is a web page, so {options.output} should end in .html")
    store = Store(options.uri, options.experiment, create=False)
    runs = store.runs()
    comparison = Comparison.of(tabulate(runs), options.metric, options.reference)
    print(as_text(comparison, with_details=True))

    if options.output:
        from genefill.report.page import write_page

        write_page(options.output, options.experiment, comparison)
        print(f"Wrote {options.output}, with its tables and figures beside it.")
        _attach_to_latest_sweep(options.output, runs, store)
    return 0


def _attach_to_latest_sweep(page: Path, runs_newest_first: list[StoredRun], store: Store) -> None:
    sweeps = [run for run in runs_newest_first if tag_names.SWEEP in run.data.tags]
    if not sweeps:
        return
    try:
        store.attach(sweeps[0].info.run_id, page)
    except StoreError as error:
        print(f"note: the page was not logged to the sweep: {error}")
