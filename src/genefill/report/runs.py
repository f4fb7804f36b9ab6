"""An experiment's runs as one table, labelled by the settings that tell them apart."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from genefill.runs.job import GROUPS

if TYPE_CHECKING:
    from mlflow.entities import Run

CONDITION = ["dataset", "pattern", "fraction"]
"""Solvers are compared within one of these, where a seed names a mask."""


def tabulate(runs: Iterable["Run"]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The labels and the metrics of the latest run of each setting and seed, so that none counts twice."""
    runs = [run for run in runs if "genefill.solver" in run.data.tags and run.info.status != "RUNNING"]
    if not runs:
        return pd.DataFrame(), pd.DataFrame()
    params = pd.DataFrame([run.data.params for run in runs]).reindex(columns=sorted(_keys(runs)))
    tags = pd.DataFrame([run.data.tags for run in runs])
    names = {group: tags[f"genefill.{group}"] for group in GROUPS}
    fraction = params.pop("missingness.fraction")
    params["dataset.checksum"] = _checksums(tags, params, names["dataset"])
    labels = pd.DataFrame(
        {
            "dataset": _labels(names["dataset"], _options(params, "dataset")),
            "pattern": _labels(names["missingness"], _options(params, "missingness")),
            "fraction": pd.to_numeric(fraction, errors="coerce").fillna(0.0),
            "solver": _labels(names["solver"], _options(params, "solver")),
            "seed": params.seed,
            "status": [run.info.status for run in runs],
            "run_id": [run.info.run_id for run in runs],
            "started": [run.info.start_time for run in runs],
        }
    )
    # An interrupted run says nothing of the solver, so it counts only if nothing else stands for it.
    order = labels.assign(told=labels.status != "KILLED").sort_values(["told", "started"], kind="stable")
    kept = order.drop_duplicates([*CONDITION, "solver", "seed"], keep="last").index
    metrics = pd.DataFrame([run.data.metrics for run in runs], dtype=float).drop(columns="objective", errors="ignore")
    metrics = metrics.where(labels.status == "FINISHED", axis=0)
    return labels.loc[kept].drop(columns="started"), metrics.loc[kept]


def _keys(runs: list["Run"]) -> set[str]:
    return {"seed", "missingness.fraction"}.union(*(run.data.params for run in runs))


def _options(params: pd.DataFrame, group: str) -> pd.DataFrame:
    """What was configured. Tuned values are under `chosen`, and so are never among these."""
    own = params[[key for key in params if key.startswith(f"{group}.") and key != f"{group}.name"]]
    return own.rename(columns=lambda key: key.removeprefix(f"{group}.")).fillna("unset")


def _checksums(tags: pd.DataFrame, params: pd.DataFrame, names: pd.Series) -> pd.Series:
    """The data's checksum, only where one dataset config has stood for different data."""
    found = tags.get("genefill.data_checksum", pd.Series(index=tags.index, dtype=object))
    configs = [names, *(column for _, column in _options(params, "dataset").items())]
    return found.map(lambda text: text[:8], na_action="ignore").where(found.groupby(configs).transform("nunique") > 1)


def _labels(names: pd.Series, options: pd.DataFrame) -> pd.Series:
    """Each name, followed by the options that vary among the runs of that name, unless they are null."""
    labels = names.copy()
    for _, own in options.groupby(names):
        for option, values in own.loc[:, own.nunique() > 1].items():
            labels[own.index] += (f" {option}=" + values).where(values != "None", "")
    return labels
