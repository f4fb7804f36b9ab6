"""What the framework adds around a solve: starting up, sweeping, reporting, reading and writing."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from benchmarks.harness import Row, best, time_in_process, time_python, within
from benchmarks.stores import enlarged_store
from genefill.io.reading import read
from genefill.io.writing import write_text
from genefill.tracking.store import Store

EMPTY_RUN = """
import jax, mlflow
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
mlflow.start_run()
mlflow.end_run()
"""
"""The least that any program must do to use JAX and to record a run in MLflow."""

SECONDS_PER_SWEPT_RUN = 0.4
"""The project's target for a run in a sweep whose solver takes no time."""

ARROW_BLOCK_BYTES = 1 << 25
"""pyarrow parses a block at a time, and its default of 1 MB would hold only a few rows of so wide a table."""


def start_up() -> Iterator[Row]:
    Store(None, "start")  # The database is made now, so that neither side's time includes that.
    run = ("-m", "genefill", "run", "dataset=esp", "missingness=cross", "tracking.experiment=start")
    whole_run = min(time_python(*run) for _ in range(3))
    empty_run = min(time_python("-c", EMPTY_RUN) for _ in range(3))
    recorded = [json.loads(path.read_text()) for path in Path("outputs/start").glob("*/metrics.json")]
    solving = min(metrics["solve_seconds"] + metrics["compile_seconds"] for metrics in recorded)
    what = "`genefill run dataset=esp`, less its solve and compilation"
    yield within(what, whole_run - solving, "jax, mlflow, one empty run", empty_run, limit=1.5)


def sweeping(seeds: int = 100, copies: int = 25) -> Iterator[Row]:
    """A sweep of two trivial solvers into a new store, and then into one that has `copies` times as many runs."""
    sweep = ("-m", "genefill", "run", "-m", "solver=mean,zeros", f"seed=range({seeds})")
    swept_runs = 2 * seeds
    into_new_store = time_python(*sweep, "tracking.uri=first")
    what = f"a run in a sweep of {swept_runs}, all told"
    yield within(what, into_new_store / swept_runs, "the limit", SECONDS_PER_SWEPT_RUN, limit=1)

    large_store = enlarged_store("first", "large", copies)
    stored_runs = copies * swept_runs
    searching = best(lambda: Store(large_store, "genefill").runs(), repeats=2)
    reporting = min(time_in_process("report", "genefill", "--uri", large_store) for _ in range(2))
    yield within(f"`report` on {stored_runs:,} runs", reporting, "MLflow's paged search", searching, limit=1.5)

    into_large_store = time_python(*sweep, f"tracking.uri={large_store}", "resume=false")
    what = f"the same sweep into a store of {stored_runs:,} runs"
    yield within(what, into_large_store, "into a new store", into_new_store, limit=1.1)


def text_files(side: int = 5000) -> Iterator[Row]:
    path = Path("big.tsv")
    labels = [f"G{number}" for number in range(side)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(side, side)).round(4), labels, labels)
    arrow_writing = best(lambda: _write_with_arrow(frame, path), repeats=2)

    peer_reading = {
        "pyarrow": best(lambda: _read_with_arrow(path), repeats=2),
        "pandas": best(lambda: pd.read_csv(path, sep="\t", index_col=0), repeats=1),
    }
    fastest_peer = min(peer_reading, key=peer_reading.get)
    table = read(path)
    reading = best(lambda: read(path), repeats=2)
    yield within(f"reading a {side:,}² TSV", reading, fastest_peer, peer_reading[fastest_peer], limit=1.5)

    writing = best(lambda: write_text(path, table, table.frame.to_numpy(), "\t"), repeats=2)
    yield within("writing it", writing, "pyarrow", arrow_writing, limit=1.5)


def _write_with_arrow(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame.reset_index())
    arrow_csv.write_csv(table, path, arrow_csv.WriteOptions(delimiter="\t"))


def _read_with_arrow(path: Path) -> pd.DataFrame:
    read_options = arrow_csv.ReadOptions(block_size=ARROW_BLOCK_BYTES)
    return arrow_csv.read_csv(path, read_options, arrow_csv.ParseOptions(delimiter="\t")).to_pandas()


CASES = {case.__name__: case for case in (start_up, sweeping, text_files)}
