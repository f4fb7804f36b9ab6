"""Large MLflow stores, made by copying a sweep's runs in SQL. Logging that many would take minutes."""

import shutil
import sqlite3
from contextlib import closing

RUN_TABLES = ("runs", "params", "metrics", "latest_metrics", "tags")
"""The tables of MLflow's database that have rows for each run."""

IS_ORIGINAL_RUN = "run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'genefill.solver' AND length(run_uuid) = 32)"
"""Picks the runs that have a solver, so not the sweep's parent. MLflow's ids have 32 characters, and copies' more."""

SEED_STEP = 1000
"""Each copy's seeds are this much higher than the last's, which is more than any sweep here has."""


def enlarged_store(source: str, destination: str, copies: int) -> str:
    """Copy a store, repeat each run under new seeds until there are `copies` of it, and return `destination`."""
    shutil.copytree(source, destination)
    with closing(sqlite3.connect(f"{destination}/mlflow.db")) as database, database:
        for table in RUN_TABLES:
            for copy in range(1, copies):
                _copy_rows(database, table, copy)
    return destination


def _copy_rows(database: sqlite3.Connection, table: str, copy: int) -> None:
    columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
    expressions = {column: f'"{column}"' for column in columns}
    expressions["run_uuid"] = f"run_uuid || '{copy}'"
    if table == "params":
        expressions["value"] = f"iif(key = 'seed', value + {SEED_STEP * copy}, value)"
    selected = ", ".join(expressions.values())
    database.execute(f"INSERT INTO {table} SELECT {selected} FROM {table} WHERE {IS_ORIGINAL_RUN}")
