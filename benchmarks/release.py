"""Whole commands under this tree and under the last release, one after the other, on the same libraries."""

import compileall
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.families import DATASET_SEED
from benchmarks.harness import ROOT, Row, duration, gigabytes, verdict
from benchmarks.peers import SCRIPTS
from genefill.datasets.published import SingleCells
from genefill.datasets.synthetic import Synthetic, names

RELEASE = "bd372c5"

COLUMNS = ["what", "now", "peak memory", "against", "its time", "its peak memory", "ratio", "target", "holds"]

REPEATS = 5
"""A command of a few seconds is timed this often on each side, in turns, and its best time counts."""

HIDDEN_SHARE = 0.2
"""The share of a generated matrix that is left empty."""

MOST_GROWTH = 12
"""How many times as long ten times the entries may take."""

TOLERANCE = 0.01
"""A result counts as just as good if its error is within this share of the release's, or it is this near to it."""

TABLE_SAMPLES = 50
TABLE_RANK = 8
TABLE_NOISE = 0.5
"""The standard deviation of a generated table's noise, where its signal's is 1."""

FIT_MCIMPUTE = """
import genefill, numpy, scipy.sparse
fit = genefill.fit(scipy.sparse.load_npz("../counts.npz"), solver="mcimpute")
numpy.save("estimate.npy", numpy.asarray(fit.estimate))
"""


class Measured(NamedTuple):
    """`error` is the fill's NRMSE on the entries that were left empty, where those are known."""

    seconds: float
    peak_bytes: float
    error: float | None = None

    def cells(self) -> Row:
        time = duration(self.seconds)
        if self.error is not None:
            time += f" (NRMSE {self.error:.4f})"
        return [time, gigabytes(self.peak_bytes)]


class Side(NamedTuple):
    """A version's source, and the folder that holds its store, its outputs and its cache of compiled code."""

    source: Path
    folder: Path

    def python(self, *arguments: object) -> Measured:
        environment = os.environ | {"PYTHONPATH": str(self.source), "GENEFILL_COMPILED": str(self.folder / "cache")}
        command = [sys.executable, SCRIPTS / "measure.py", sys.executable, *map(str, arguments)]
        printed = subprocess.check_output(command, cwd=self.folder, env=environment)
        return Measured(*json.loads(printed))

    def genefill(self, *arguments: object) -> Measured:
        return self.python("-m", "genefill", *arguments)

    def forget_compiled(self) -> None:
        shutil.rmtree(self.folder / "cache", ignore_errors=True)


@cache
def _now() -> Side:
    return _prepared(ROOT / "src", "now")


@cache
def _release() -> Side:
    tree = Path("release_tree").resolve()
    tree.mkdir()
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
    subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    for packaged in ("conf", "experiments"):
        (tree / "src" / "genefill" / packaged).symlink_to(tree / packaged)
    return _prepared(tree / "src", "release")


def _prepared(source: Path, name: str) -> Side:
    """The bytecode and the store are made now, so that no row's time includes that."""
    compileall.compile_dir(source, quiet=1)
    side = Side(source, Path(name).resolve())
    side.folder.mkdir()
    side.genefill("run", "solver=zeros")
    return side


def _sooner(what: str, now: Measured, release: Measured, target: float | None = None, as_good: bool = True) -> Row:
    speed_up = release.seconds / now.seconds
    ratio = f"{speed_up:.2f}× sooner" if speed_up >= 1 else f"{1 / speed_up:.2f}× as long"
    row = [what, *now.cells(), RELEASE, *release.cells(), ratio]
    if target is None:
        return [*row, "", ""]
    if now.error is not None:
        as_good = now.error <= (1 + TOLERANCE) * release.error
    return [*row, f"≥ {target:g}×", verdict(speed_up >= target and as_good)]


def _growth(what: str, larger: Measured, smaller_name: str, smaller: Measured) -> Row:
    growth = larger.seconds / smaller.seconds
    row = [what, *larger.cells(), smaller_name, *smaller.cells(), f"{growth:.1f}× as long"]
    return [*row, f"≤ {MOST_GROWTH}×", verdict(growth <= MOST_GROWTH)]


def _second_time(what: str, target: float, *arguments: object) -> Iterator[Row]:
    _now().forget_compiled()
    yield _sooner(f"{what}, the first time", _now().genefill(*arguments), _release().genefill(*arguments))
    turns = [(_now().genefill(*arguments), _release().genefill(*arguments)) for _ in range(REPEATS)]
    now, release = zip(*turns, strict=True)
    yield _sooner(f"{what}, a second time", min(now), min(release), target)


def complete_esp() -> Iterator[Row]:
    esp = Path(os.environ["GENEFILL_DATA"], "emap", "gi2005.rda")
    yield from _second_time("`complete` on esp", 2, "complete", esp, "-o", "esp.tsv", "--force")


def run_esp() -> Iterator[Row]:
    yield from _second_time("`run dataset=esp`", 1.5, "run", "dataset=esp")


def write_xlsx() -> Iterator[Row]:
    """The time of writing is that of a trivial fill to a workbook, less that of the same fill to .npy."""
    screen = Synthetic(genes=1265, library=1581, seed=DATASET_SEED).load()
    path = _saved_with_holes(pd.DataFrame(screen.values, screen.rows, screen.columns), "screen.parquet")

    def writing(side: Side) -> Measured:
        fill = partial(side.genefill, "complete", path, "--solver", "zeros", "--force", "-o")
        rest = min(fill("screen.npy") for _ in range(2))
        whole = min(fill("screen.xlsx") for _ in range(2))
        return Measured(whole.seconds - rest.seconds, whole.peak_bytes)

    yield _sooner("writing 2M cells to .xlsx, with their mask", writing(_now()), writing(_release()), target=3)


def _table(genes: int) -> pd.DataFrame:
    """Log expression: each gene's own level, a few factors that the samples share, and noise."""
    rng = np.random.default_rng(DATASET_SEED)
    levels = rng.normal(8, 2, (genes, 1))
    signal = rng.normal(size=(genes, TABLE_RANK)) @ rng.normal(size=(TABLE_RANK, TABLE_SAMPLES)) / np.sqrt(TABLE_RANK)
    values = levels + signal + rng.normal(0, TABLE_NOISE, signal.shape)
    return pd.DataFrame(values.round(4), names("G", genes), names("S", TABLE_SAMPLES))


def _map(genes: int) -> pd.DataFrame:
    dataset = Synthetic(genes=genes, symmetric=True, seed=DATASET_SEED).load()
    return pd.DataFrame(dataset.values, dataset.rows, dataset.columns).round(4)


def _holes(whole: pd.DataFrame) -> np.ndarray:
    """A map's holes are on both sides of its diagonal."""
    holes = np.random.default_rng(0).random(whole.shape) < HIDDEN_SHARE
    if whole.index.equals(whole.columns):
        holes = np.triu(holes, 1)
        holes |= holes.T
    return holes


def _saved_with_holes(whole: pd.DataFrame, name: str) -> Path:
    path = Path(name).resolve()
    whole.mask(_holes(whole)).to_parquet(path)
    return path


def _complete(side: Side, whole: pd.DataFrame) -> Measured:
    """`complete` with its defaults, with nothing compiled beforehand."""
    side.forget_compiled()
    path = _saved_with_holes(whole, "matrix.parquet")
    measured = side.genefill("complete", path, "-o", "filled.parquet", "--force")
    holes = _holes(whole)
    filled = pd.read_parquet(side.folder / "filled.parquet").to_numpy()[holes]
    truth = whole.to_numpy()[holes]
    return measured._replace(error=float(np.sqrt(np.mean((filled - truth) ** 2)) / truth.std()))


def tall_table() -> Iterator[Row]:
    """The release takes over a quarter of an hour on the larger table, so it gets only the smaller."""
    table = _table(20_000)
    smaller = _complete(_now(), table)
    yield _sooner("`complete`, 20,000 × 50", smaller, _complete(_release(), table))
    yield _growth("`complete`, 200,000 × 50", _complete(_now(), _table(200_000)), "20,000 × 50", smaller)


def million_rows() -> Iterator[Row]:
    most_bytes = 8e9
    now = _complete(_now(), _table(1_000_000))
    holds = verdict(now.peak_bytes <= most_bytes)
    yield ["`complete`, 1,000,000 × 50", *now.cells(), "", "", "", "", gigabytes(most_bytes), holds]


def whole_map() -> Iterator[Row]:
    small_map = _map(1200)
    smaller = _complete(_now(), small_map)
    yield _sooner("`complete`, a 1,200² map", smaller, _complete(_release(), small_map))
    large_map = _map(3800)
    larger = _complete(_now(), large_map)
    yield _growth("`complete`, a 3,800² map", larger, "a 1,200² map", smaller)
    yield _sooner("the same", larger, _complete(_release(), large_map), target=3)


def _mcimpute(study: str) -> Iterator[Row]:
    """The two results are compared on the zeros, as log-normalised counts."""
    from reference.mcimpute import prepare

    counts = SingleCells(study).load().values
    sparse.save_npz("counts.npz", counts, compressed=False)
    _now().forget_compiled()
    now = _now().python("-c", FIT_MCIMPUTE)
    release = _release().python("-c", FIT_MCIMPUTE)

    log_counts, kept_genes, factors = prepare(counts.toarray())

    def on_zeros(side: Side) -> np.ndarray:
        estimate = np.load(side.folder / "estimate.npy")
        return np.log2(1 + estimate[:, kept_genes] / factors)[log_counts == 0]

    expected = on_zeros(_release())
    distance = np.linalg.norm(on_zeros(_now()) - expected) / np.linalg.norm(expected)
    yield _sooner(f"McImpute, {study} (differs by {distance:.2%})", now, release, 4, as_good=distance < TOLERANCE)


CASES = {case.__name__: case for case in (complete_esp, run_esp, write_xlsx, tall_table, million_rows, whole_map)}
CASES |= {f"mcimpute_{study}": partial(_mcimpute, study) for study in ("pbmc3k", "zeisel")}
