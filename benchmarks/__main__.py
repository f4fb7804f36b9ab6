"""Print the tables of docs/benchmarks.md. With names as arguments, only those parts are run."""

import os
import sys
import tempfile

from benchmarks import overheads, scale, targets, wide
from benchmarks.harness import RATIO_COLUMNS, print_table

PARTS = {
    "targets": (RATIO_COLUMNS, targets.ALL),
    "overheads": (RATIO_COLUMNS, overheads.ALL),
    "scale": (scale.COLUMNS, scale.ALL),
    "solvers": (wide.SOLVER_COLUMNS, wide.SOLVERS),
    "others": (wide.OTHER_COLUMNS, wide.OTHERS),
}


def main(asked: list[str]) -> None:
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    if "GENEFILL_DATA" in os.environ:
        os.environ["GENEFILL_DATA"] = os.path.realpath(os.environ["GENEFILL_DATA"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part, (columns, cases) in PARTS.items():
            chosen = [case for name, case in cases.items() if not asked or {part, name} & set(asked)]
            if chosen:
                print_table(part, columns, (row for case in chosen for row in case()))


if __name__ == "__main__":
    main(sys.argv[1:])
