"""An experiment's runs as one table, labelled by the settings that tell them apart."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

if TYPE_CHECKING:
    from genefill.tracking.store import StoredRun

CONDITION = ["dataset", "pattern", "fraction"]
"""The labels that make a condition. Solvers are compared within one, where the same seed means the same mask."""

CHECKSUM_DIGITS = 8
"""The digits of the data's checksum that a label shows: enough to tell apart the versions of one file."""

PACKAGED_MODULE = r"^genefill[.:](\w+[.:])*"
"""Matches all but the class's name in the import path of one of genefill's own classes."""


class RunTable(NamedTuple):
    """Two frames with the same index, and a row for each run.

    Attributes:
        labels: The columns dataset, pattern, fraction, solver, seed, status and run_id.
        metrics: A column for each metric. A run that didn't finish has NaN throughout.
    """

    labels: pd.DataFrame
    metrics: pd.DataFrame


def tabulate(runs: Iterable["StoredRun"]) -> RunTable:
    """The latest run of each setting and seed, so that none counts twice. A sweep's own run has no solver."""
    ended = [run for run in runs if "genefill.solver" in run.data.tags and run.info.status != "RUNNING"]
    if not ended:
        return RunTable(pd.DataFrame(), pd.DataFrame())
    labels = _labels(ended)
    metrics = pd.DataFrame([run.data.metrics for run in ended], dtype=float)
    metrics = metrics.drop(columns="objective", errors="ignore")  # It is a curve, and not a score.
    metrics = metrics.where(labels.status == "FINISHED", axis=0)
    latest = _latest_of_repeats(labels, [run.info.start_time for run in ended])
    return RunTable(labels.loc[latest], metrics.loc[latest])


def _labels(runs: list["StoredRun"]) -> pd.DataFrame:
    params = _parameters(runs)
    tags = pd.DataFrame([run.data.tags for run in runs])
    # The fraction has a column of its own, so it is no part of the pattern's label.
    fraction = params.pop("missingness.fraction")
    params["dataset.checksum"] = _checksums_where_data_changed(tags, _options(params, "dataset"))
    return pd.DataFrame(
        {
            "dataset": _with_varying_options(tags["genefill.dataset"], _options(params, "dataset")),
            "pattern": _with_varying_options(tags["genefill.missingness"], _options(params, "missingness")),
            "fraction": pd.to_numeric(fraction, errors="coerce").fillna(0.0),
            "solver": _with_varying_options(tags["genefill.solver"], _options(params, "solver")),
            "seed": params.seed,
            "status": [run.info.status for run in runs],
            "run_id": [run.info.run_id for run in runs],
        }
    )


def _parameters(runs: list["StoredRun"]) -> pd.DataFrame:
    """A column of text for each parameter, in alphabetical order.

    A `_target_` of genefill's own is cut to its class's name, because versions of genefill keep one class in
    different modules. A plug-in keeps its whole path, since there another module may well mean another method.
    """
    params = pd.DataFrame([run.data.params for run in runs])
    for key in params.columns:
        if key.endswith("._target_"):
            params[key] = params[key].str.replace(PACKAGED_MODULE, "", regex=True)
    return params.reindex(columns=sorted({"seed", "missingness.fraction", *params.columns}))


def _options(params: pd.DataFrame, group: str) -> pd.DataFrame:
    """The options that were configured for one group. Tuned values are under `chosen`, and so never among these."""
    prefix = f"{group}."
    keys = [key for key in params if key.startswith(prefix) and key != f"{group}.name"]
    return params[keys].rename(columns=lambda key: key.removeprefix(prefix)).fillna("unset")


def _checksums_where_data_changed(tags: pd.DataFrame, dataset_options: pd.DataFrame) -> pd.Series:
    """The start of the data's checksum where one dataset config has stood for different data, and NaN elsewhere."""
    checksums = tags.get("genefill.data_checksum", pd.Series(index=tags.index, dtype=object))
    dataset_config = [tags["genefill.dataset"], *(dataset_options[option] for option in dataset_options)]
    data_changed = checksums.groupby(dataset_config).transform("nunique") > 1
    shortened = checksums.map(lambda checksum: checksum[:CHECKSUM_DIGITS], na_action="ignore")
    return shortened.where(data_changed)


def _with_varying_options(names: pd.Series, options: pd.DataFrame) -> pd.Series:
    """Each name, followed by the options that vary among the runs of that name, as in "knn neighbours=5".

    An option that is null, and so left to the solver, is not shown.
    """
    labels = names.copy()
    for _, options_of_name in options.groupby(names):
        varying = options_of_name.loc[:, options_of_name.nunique() > 1]
        for option, values in varying.items():
            shown = values[values != "None"]
            labels[shown.index] += f" {option}=" + shown
    return labels


def _latest_of_repeats(labels: pd.DataFrame, start_times: list[int]) -> pd.Index:
    """The one row that counts for each condition, solver and seed.

    An interrupted run says nothing of its solver, so it counts only if no repeat of it ran to its end.
    """
    ranked = labels.assign(ran_to_end=labels.status != "KILLED", started=start_times)
    ranked = ranked.sort_values(["ran_to_end", "started"], kind="stable")
    return ranked.drop_duplicates([*CONDITION, "solver", "seed"], keep="last").index
