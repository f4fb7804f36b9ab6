import numpy as np
import pytest

from genefill import Dataset, Refusal
from genefill.filling.placeholders import check_no_placeholder

rng = np.random.default_rng(0)
SIGNED = rng.normal(size=(300, 12))
CHANCE = rng.random(SIGNED.shape)


def with_first_column(column, rest):
    return np.column_stack([column, rest[:, 1:]])


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (with_first_column(2e5 + 5e4 * SIGNED[:, 0], SIGNED), -999),
        (with_first_column(2e5 + 5e4 * SIGNED[:, 0], 50 + 10 * SIGNED), 999),
        (np.where(CHANCE > 0.9997, -5000, SIGNED), -999),
        (np.where(CHANCE > 0.96, -888, SIGNED), -999),
        (np.clip(np.round(SIGNED + 1), 0, 2), -9),
        (np.clip(np.round(SIGNED + 3), 1, 5), 99),
    ],
    ids=["mixed units", "within another column's range", "lower outlier", "second code", "genotypes", "grades"],
)
def test_a_code_is_found(values, code):
    with pytest.raises(Refusal, match=f"--missing={code} "):
        check_no_placeholder(Dataset.of(np.where(CHANCE < 0.08, code, values)))


@pytest.mark.parametrize(
    "values",
    [
        with_first_column(SIGNED[:, 0] > 0, 150 + 10 * SIGNED),
        with_first_column(np.sign(SIGNED[:, 0]), np.exp(SIGNED)),
        with_first_column(2023 + (SIGNED[:, 0] > 0), SIGNED),
        with_first_column(np.where(SIGNED[:, 0] > 1, 1e4 * np.exp(SIGNED[:, 1]), 0), SIGNED),
        np.clip(rng.standard_t(3, (300, 300)), -15, 15),
        np.where(CHANCE < 0.002, 140.22, np.exp(SIGNED)),
    ],
    ids=["sex", "sign", "year", "mostly zero", "clipped", "an assay's ceiling"],
)
def test_a_value_that_repeats_by_its_nature_is_no_code(values):
    assert check_no_placeholder(Dataset.of(values, kind="expression")) is None
