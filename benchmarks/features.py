"""Each kind of fill through each interface: at a usual size, and at ten times that in each direction."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import genefill
from benchmarks.families import DATASET_SEED, USUAL_FRACTION
from benchmarks.harness import Row, duration, once, time_in_process, time_python
from genefill.datasets.synthetic import Synthetic, names
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.tracking.store import Store

COLUMNS = ["what", "usual size", "Python", "in a sweep", "command", "command, cold", "×10 rows", "×10 columns"]

PROTEINS = (2000, 24)
SCREEN = (150, 200)
CELLS = (500, 300)
"""The usual rows and columns of each family's file."""

FACTORS = 4
NOISE = 0.4
"""A generated protein table has this many shared factors, and noise of this standard deviation in log2."""
REPLICATES = 3
ONE_GROUP_SHARE = 0.03
"""The share of the proteins that the first group of samples lacks altogether."""
OUTLIERS = 5

MATRIX = Path("matrix.parquet")
RELATED = Path("related.parquet")
GROUPS = Path("groups.tsv")


def _logs(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    signal = rng.normal(size=(rows, FACTORS)) @ rng.normal(size=(FACTORS, columns)) / np.sqrt(FACTORS)
    values = rng.normal(24, 2, (rows, 1)) + signal + rng.normal(0, NOISE, signal.shape)
    return pd.DataFrame(values, names("P", rows), names("S", columns))


def _scattered(whole: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return whole.mask(rng.random(whole.shape) < USUAL_FRACTION)


def _tidy(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    return _scattered(_logs(rows, columns, rng), rng)


def _intensities(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    logs = _logs(rows, columns, rng)
    for outlier in range(OUTLIERS):
        logs.iloc[outlier, outlier] += 30
    return _scattered(2**logs, rng)


def _mixed_units(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    return (_tidy(rows, columns, rng) - 24) * 10 ** rng.uniform(-2, 2, columns)


def _replicates(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    is_lost = rng.random((rows, columns // REPLICATES)) < USUAL_FRACTION
    return _logs(rows, columns, rng).mask(is_lost.repeat(REPLICATES, axis=1))


def _batches(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each half of the samples lacks a fifth of the proteins."""
    logs = _logs(rows, columns, rng)
    logs.iloc[: rows // 5, : columns // 2] = np.nan
    logs.iloc[-rows // 5 :, columns // 2 :] = np.nan
    return logs


def _low(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    logs = _logs(rows, columns, rng)
    return logs.mask(logs + rng.normal(0, NOISE, logs.shape) < np.quantile(logs, USUAL_FRACTION))


def _in_groups(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    logs = _low(rows, columns, rng)
    is_first = np.arange(columns) < columns // 2
    logs.loc[rng.random(rows) < ONE_GROUP_SHARE, is_first] = np.nan
    pd.Series(np.where(is_first, "treated", "control"), logs.columns).to_csv(GROUPS, sep="\t", header=False)
    return logs


def _screen(rows: int, columns: int, rng: np.random.Generator) -> pd.DataFrame:
    dataset = Synthetic(genes=rows, library=columns, seed=DATASET_SEED).load()
    whole = pd.DataFrame(dataset.values, dataset.rows, dataset.columns)
    (whole + rng.normal(0, np.nanstd(dataset.values), whole.shape)).to_parquet(RELATED)
    return _scattered(whole, rng)


def _normalised(rows: int, columns: int, _: np.random.Generator) -> pd.DataFrame:
    counts = SyntheticCounts(cells=columns, genes=rows, seed=DATASET_SEED).load().values.toarray().T
    return pd.DataFrame(1e6 * counts / counts.sum(axis=0), names("G", rows), names("C", columns))


class Feature(NamedTuple):
    """A file, and how each interface is asked to fill it.

    Attributes:
        options: Those that have one name as a flag, as an argument in Python and as an option of a run.
        flags: What only the command is told. A sweep has no such thing.
        call: The same from Python, if there is a way.
    """

    what: str
    make: Callable[[int, int, np.random.Generator], pd.DataFrame]
    shape: tuple[int, int] = PROTEINS
    kind: str = "expression"
    options: tuple[tuple[str, Any], ...] = ()
    flags: tuple[str, ...] = ()
    solver: str = "auto"
    call: Callable[..., object] | None = genefill.complete


FEATURES = {
    "tidy": Feature("logs with scattered holes", _tidy),
    "intensities": Feature("raw intensities with outliers", _intensities),
    "units": Feature("columns in mixed units", _mixed_units),
    "replicates": Feature("replicates missing together", _replicates),
    "batches": Feature("two batches", _batches),
    "low": Feature("low holes", _low),
    "groups": Feature("low holes, with groups", _in_groups, options=(("groups", GROUPS),)),
    "draws": Feature("20 draws", _tidy, flags=("--draws", "20"), call=genefill.draw),
    "normalised": Feature("counts per million", _normalised, CELLS, "counts"),
    "shortlist": Feature(
        "a screen and its shortlist", _screen, SCREEN, "interactions", flags=("--candidates", "c.csv"), call=None
    ),
    "related": Feature("a screen, with a related one", _screen, SCREEN, "interactions", (("related", RELATED),)),
}
for name in ("nnscb", "mcimpute", "lp_slgn"):
    FEATURES[f"screen_{name}"] = Feature(f"`{name}` on a screen", _screen, SCREEN, "interactions", solver=name)
for name in ("soft_impute", "ngmc"):
    FEATURES[f"counts_{name}"] = Feature(f"`{name}` on counts", _normalised, CELLS, "counts", solver=name)


def saved(feature: Feature, rows: int, columns: int) -> pd.DataFrame:
    matrix = feature.make(rows, columns, np.random.default_rng(DATASET_SEED))
    matrix.to_parquet(MATRIX)
    return matrix


def command_for(feature: Feature) -> list[object]:
    command = ["complete", MATRIX, "--force", "--kind", feature.kind, "--genes-in", "rows", "--solver", feature.solver]
    for option, value in feature.options:
        command += [f"--{option}", value]
    return [*command, *feature.flags]


def _time_python(feature: Feature, matrix: pd.DataFrame) -> float:
    options = {"kind": feature.kind, "genes_in": "rows", "solver": feature.solver, **dict(feature.options)}
    with warnings.catch_warnings(action="ignore"):
        return once(partial(feature.call, matrix, **options)).seconds


def _time_in_sweep(feature: Feature, experiment: str) -> float:
    """The mean of two runs that hide nothing, so that each fills the file's own holes."""
    overrides = ["dataset=file", f"dataset.path={MATRIX}", f"dataset.kind={feature.kind}", "dataset.genes_in=rows"]
    overrides += [f"dataset.{option}={value}" for option, value in feature.options]
    overrides += [f"solver={feature.solver}", "missingness=none", f"tracking.experiment={experiment}"]
    Store(None, experiment)
    return time_in_process("run", "-m", *overrides, "seed=0,1") / 2


def _rows(name: str) -> Iterator[Row]:
    """The larger sizes go through the command, which does all that the other two do. They include compiling."""
    feature = FEATURES[name]
    rows, columns = feature.shape
    command = command_for(feature)
    matrix = saved(feature, rows, columns)
    cold = time_python("-m", "genefill", *command)
    time_in_process(*command)
    from_python = duration(_time_python(feature, matrix)) if feature.call else ""
    in_a_sweep = "" if feature.flags else duration(_time_in_sweep(feature, name))
    seconds = [time_in_process(*command), cold]
    for shape in (10 * rows, columns), (rows, 10 * columns):
        saved(feature, *shape)
        seconds.append(time_in_process(*command))
    yield [feature.what, f"{rows:,} × {columns}", from_python, in_a_sweep, *map(duration, seconds)]


CASES = {f"fill={name}": partial(_rows, name) for name in FEATURES}
