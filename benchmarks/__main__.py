"""Print the tables of docs/benchmarks.md. With names as arguments, only those tables or cases are run."""

import os
import sys
import tempfile
from itertools import chain
from typing import NamedTuple

from benchmarks import features, formats, new_samples, overheads, release, scale, targets, wide
from benchmarks.harness import RATIO_COLUMNS, Case, print_table


class Table(NamedTuple):
    """A table's headings, and by name the cases that give its rows."""

    columns: list[str]
    cases: dict[str, Case]


TABLES = {
    "targets": Table(RATIO_COLUMNS, targets.CASES),
    "overheads": Table(RATIO_COLUMNS, overheads.CASES),
    "release": Table(release.COLUMNS, release.CASES),
    "scale": Table(scale.COLUMNS, scale.CASES),
    "solvers": Table(wide.SOLVER_COLUMNS, wide.solver_cases()),
    "others": Table(wide.OTHER_COLUMNS, wide.other_cases()),
    "features": Table(features.COLUMNS, features.CASES),
    "formats": Table(formats.COLUMNS, formats.CASES),
    "new_samples": Table(new_samples.COLUMNS, new_samples.CASES),
}


def main(asked: list[str]) -> None:
    # The benchmarks run in a folder of their own, and must not write to the user's store.
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    # Times include compilation, which code kept from an earlier benchmark would hide. `release` has its own caches.
    os.environ["GENEFILL_COMPILED"] = "off"
    if "GENEFILL_DATA" in os.environ:
        os.environ["GENEFILL_DATA"] = os.path.realpath(os.environ["GENEFILL_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for title, table in TABLES.items():
            whole_table = not asked or title in asked
            cases = [case for name, case in table.cases.items() if whole_table or name in asked]
            if cases:
                print_table(title, table.columns, chain.from_iterable(case() for case in cases))


if __name__ == "__main__":
    main(sys.argv[1:])
