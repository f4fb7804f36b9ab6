"""What the framework adds around a solve: starting up, sweeping, reporting, reading and writing."""

import io
import json
import shutil
import sqlite3
from contextlib import closing, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from benchmarks.harness import best, command, once, within
from genefill.cli.main import main
from genefill.io.reading import read
from genefill.io.writing import write_text
from genefill.tracking.store import Store

BARE = "import jax, mlflow; mlflow.set_tracking_uri('sqlite:///mlruns/mlflow.db'); mlflow.start_run(); mlflow.end_run()"


def quietly(*arguments: object) -> float:
    """The time of a command in this process."""
    with redirect_stdout(io.StringIO()):
        seconds, status = once(lambda: main(list(map(str, arguments))))
    assert status == 0, arguments
    return seconds


def start_up():
    Store(None, "start")
    run = ("-m", "genefill", "run", "dataset=esp", "missingness=cross", "tracking.experiment=start")
    ours, bare = min(command(*run) for _ in range(3)), min(command("-c", BARE) for _ in range(3))
    timings = [json.loads(path.read_text()) for path in Path("outputs/start").glob("*/metrics.json")]
    solving = min(found["solve_seconds"] + found["compile_seconds"] for found in timings)
    yield within(
        "`genefill run dataset=esp`, less its solve and compilation",
        ours - solving,
        "jax, mlflow, one empty run",
        bare,
        1.5,
    )


def store_of(copies: int, sweep: str, name: str) -> str:
    """A copy of a store with each child run repeated under new seeds. Logging them would take minutes."""
    shutil.copytree(sweep, name)
    with closing(sqlite3.connect(f"{name}/mlflow.db")) as database, database:
        children = "run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'genefill.solver' AND length(run_uuid) = 32)"
        for table in ("runs", "params", "metrics", "latest_metrics", "tags"):
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for copy in range(1, copies):
                seed = f"iif(key = 'seed', value + {1000 * copy}, value)" if table == "params" else "value"
                picked = ", ".join(
                    {"run_uuid": f"run_uuid || '{copy}'", "value": seed}.get(c, f'"{c}"') for c in columns
                )
                database.execute(f"INSERT INTO {table} SELECT {picked} FROM {table} WHERE {children}")
    return name


def sweeping():
    sweep = ("run", "-m", "solver=mean,zeros", "seed=range(100)")
    new = command("-m", "genefill", *sweep, "tracking.uri=first")
    yield within("a run in a sweep of 200, all told", new / 200, "the limit", 0.4, 1)
    large = store_of(25, "first", "large")
    searching = best(lambda: Store(large, "genefill").runs(), 2)
    reporting = min(quietly("report", "genefill", "--uri", large) for _ in range(2))
    yield within("`report` on 5,000 runs", reporting, "MLflow's paged search", searching, 1.5)
    grown = command("-m", "genefill", *sweep, f"tracking.uri={large}", "resume=false")
    yield within("the same sweep into a store of 5,000 runs", grown, "into a new store", new, 1.1)


def text_files():
    labels = [f"G{number}" for number in range(5000)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 5000)).round(4), labels, labels)

    def by_arrow():
        arrow_csv.write_csv(
            pa.Table.from_pandas(frame.reset_index()), "big.tsv", arrow_csv.WriteOptions(delimiter="\t")
        )

    writing = best(by_arrow, 2)
    by_blocks = arrow_csv.ReadOptions(block_size=1 << 25), arrow_csv.ParseOptions(delimiter="\t")
    readers = {
        "pyarrow": best(lambda: arrow_csv.read_csv("big.tsv", *by_blocks).to_pandas(), 2),
        "pandas": best(lambda: pd.read_csv("big.tsv", sep="\t", index_col=0), 1),
    }
    fastest, table = min(readers, key=readers.get), read(Path("big.tsv"))
    yield within("reading a 5,000² TSV", best(lambda: read(Path("big.tsv")), 2), fastest, readers[fastest], 1.5)
    ours = best(lambda: write_text(Path("big.tsv"), table, table.frame.to_numpy(), "\t"), 2)
    yield within("writing it", ours, "pyarrow", writing, 1.5)


ALL = {case.__name__: case for case in (start_up, sweeping, text_files)}
