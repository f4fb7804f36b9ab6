"""Name each run's dataset, pattern and solver by the settings that tell it from the others."""

from typing import TYPE_CHECKING

import pandas as pd

from genefill.runs.titles import nested_word

if TYPE_CHECKING:
    from genefill.tracking.store import StoredRun

CONDITION = ["dataset", "pattern", "fraction"]
"""The labels that make a condition. Solvers are compared within one, where the same seed means the same mask."""

SETTING = [*CONDITION, "solver"]
"""The labels that the repeats of one run share. A report has a row for each setting."""

FRACTION = "missingness.fraction"
"""The one option that has a column of its own, and so is no part of a label."""

CHECKSUM = "dataset.checksum"
"""Stands among the options where one dataset config has meant different data."""

CHECKSUM_DIGITS = 8
"""The digits of the data's checksum that a label shows: enough to tell apart the versions of one file."""

PACKAGED_MODULE = r"^genefill[.:](\w+[.:])*"
"""Matches all but the class's name in the import path of one of genefill's own classes."""


def parameters_of(runs: list[StoredRun], tags: pd.DataFrame) -> pd.DataFrame:
    """A column of text for each parameter, in alphabetical order, and a row for each run.

    A `_target_` of genefill's own is cut to its class's name, because versions of genefill keep one class in
    different modules. A plug-in keeps its whole path, since there another module may well mean another method.
    """
    params = pd.DataFrame([run.data.params for run in runs])
    for key in params.columns:
        if key.endswith("._target_"):
            params[key] = params[key].str.replace(PACKAGED_MODULE, "", regex=True)
    for group in ("dataset", "missingness", "solver"):
        params[f"{group}.name"] = tags[f"genefill.{group}"]
    params[CHECKSUM] = _checksums_where_data_changed(params, tags)
    return params.reindex(columns=sorted({"seed", FRACTION, *params.columns}))


def settings_of(params: pd.DataFrame) -> pd.DataFrame:
    """The columns of `SETTING`. A scorer's options change what is measured, so they go with the pattern."""
    pattern_options = _options(params, "missingness").drop(columns="fraction")
    pattern = _with_varying_options(params["missingness.name"], pattern_options.fillna("unset"))
    return pd.DataFrame(
        {
            "dataset": _with_varying_options(params["dataset.name"], _options(params, "dataset").fillna("unset")),
            "pattern": _with_varying_options(pattern, _options(params, "scorer")),
            "fraction": pd.to_numeric(params[FRACTION], errors="coerce").fillna(0.0),
            "solver": _with_varying_options(params["solver.name"], _options(params, "solver").fillna("unset")),
        }
    )


def swept_options(params: pd.DataFrame) -> list[str]:
    """The options that take several values among the runs of one dataset, pattern or solver."""
    swept = []
    for group in ("solver", "missingness", "dataset"):
        value_counts = _options(params, group).groupby(params[f"{group}.name"]).nunique().max()
        swept += [f"{group}.{option}" for option in value_counts.index[value_counts > 1]]
    return [option for option in swept if option != CHECKSUM and not option.endswith("_target_")]


def percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def hidden_by(pattern: str, fraction: float) -> str:
    """Such as "cross 20%". A pattern that has no fraction stands alone."""
    return f"{pattern} {percent(fraction)}" if fraction else pattern


def _options(params: pd.DataFrame, group: str) -> pd.DataFrame:
    """The options that were configured for one group. Tuned values are under `chosen`, and so never among these."""
    prefix = f"{group}."
    keys = [key for key in params if key.startswith(prefix) and key != f"{group}.name"]
    return params[keys].rename(columns=lambda key: key.removeprefix(prefix))


def _checksums_where_data_changed(params: pd.DataFrame, tags: pd.DataFrame) -> pd.Series:
    """The start of the data's checksum where one dataset config has stood for different data, and NaN elsewhere."""
    checksums = tags.get("genefill.data_checksum", pd.Series(index=tags.index, dtype=object))
    options = _options(params, "dataset").fillna("unset")
    dataset_config = [params["dataset.name"], *(options[option] for option in options)]
    data_changed = checksums.groupby(dataset_config).transform("nunique") > 1
    shortened = checksums.map(lambda checksum: checksum[:CHECKSUM_DIGITS], na_action="ignore")
    return shortened.where(data_changed)


def _with_varying_options(names: pd.Series, options: pd.DataFrame) -> pd.Series:
    """Each name, followed by the options that vary among the runs of that name, as in "knn neighbours=5".

    An option that is null, and so left to the solver, is not shown. Nor is a nested one that a run lacks.
    """
    labels = names.copy()
    for _, options_of_name in options.groupby(names):
        varying = options_of_name.loc[:, options_of_name.nunique() > 1]
        for option, values in varying.items():
            is_nested = "." in option
            has_nested = any(other.startswith(f"{option}.") for other in options)
            unshown = ["unset"] if is_nested or has_nested else []
            if not is_nested:
                unshown.append("None")
            shown = values[~values.isin(unshown)].dropna()
            words = {value: f" {nested_word(option, value)}" for value in shown.unique()}
            labels[shown.index] += shown.map(words).astype(labels.dtype)
    return labels
