"""Generated data of each kind, in several sizes and shapes."""

from typing import NamedTuple

from genefill.runs import pipeline
from genefill.runs.hydra.composer import Composer

UNUSUAL_FRACTIONS = {"1% missing": 0.01, "90% missing": 0.9}
"""The variants that have the usual size, and another share of their entries hidden."""

USUAL_FRACTION = 0.2
"""The share of the entries that is hidden in every other variant."""

DATASET_SEED = 77
"""It is not the default seed, so that the data are ones that nothing was tuned on."""


class Family(NamedTuple):
    """A generated dataset, the two options that set its sides, and those sides for each variant."""

    name: str
    kind: str
    dataset: str
    rows_option: str
    columns_option: str
    shapes: dict[str, tuple[int, int]]


SCREEN = Family(
    name="screen",
    kind="interactions",
    dataset="synthetic",
    rows_option="genes",
    columns_option="library",
    shapes={"small": (50, 60), "usual": (400, 500), "×10": (1265, 1581), "tall": (2000, 100), "wide": (100, 2000)},
)
COUNTS = Family(
    name="counts",
    kind="counts",
    dataset="synthetic_counts",
    rows_option="cells",
    columns_option="genes",
    shapes={"small": (100, 200), "usual": (500, 1500), "×10": (5000, 1500), "tall": (2500, 300), "wide": (150, 5000)},
)
EXPRESSION = Family(
    name="expression",
    kind="expression",
    dataset="synthetic_modules",
    rows_option="samples",
    columns_option="genes",
    shapes={"small": (15, 60), "usual": (40, 400), "×10": (40, 4000), "tall": (160, 100), "wide": (12, 1333)},
)


def overrides_for(family: Family, variant: str, solver: str, column_share: float = 1.0) -> list[str]:
    """The arguments of `genefill run` for a variant, with only `column_share` of its columns."""
    if variant in UNUSUAL_FRACTIONS:
        rows, columns = family.shapes["usual"]
        fraction = UNUSUAL_FRACTIONS[variant]
    else:
        rows, columns = family.shapes[variant]
        fraction = USUAL_FRACTION
    return [
        f"dataset={family.dataset}",
        f"dataset.{family.rows_option}={rows}",
        f"dataset.{family.columns_option}={round(columns * column_share)}",
        f"dataset.seed={DATASET_SEED}",
        f"missingness.fraction={fraction}",
        f"solver={solver}",
    ]


def set_up(overrides: list[str]) -> pipeline.Setup:
    return pipeline.set_up(Composer().single(overrides))
