from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from genefill import Dataset, Fit
from genefill.data.fit import filled
from genefill.io.completed import Completed
from genefill.io.destination import Destination, write_all
from genefill.io.file import File
from genefill.io.inputs import Input

AWKWARD = ["NA", "007", "SEPT1", "=A1", "a,b", 'say "hi"', "x;y", "März", "1e5", "-", "it's", "a b", "null", "+x", "@y"]
labels = st.lists(st.sampled_from(AWKWARD), min_size=3, max_size=3).map(lambda names: ["first", *names])


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".tsv.gz", ".xlsx", ".parquet", ".npy", ".h5ad"])
@given(labels, labels, arrays(float, (4, 4), elements=st.floats(-1e300, 1e300, allow_subnormal=False)))
def test_what_is_written_reads_back_exactly(suffix, rows, columns, values):
    values[1, 2] = np.nan
    values[0, 0] = 0.1 + 0.2  # a number that needs 17 digits
    dataset = Dataset.of(pd.DataFrame(values, rows, columns), kind="expression")
    fit = Fit(estimate=np.full((4, 4), 1 / 3))
    destination = Destination(Path(f"out{suffix}"))
    write_all(destination.writers(Completed(Input(dataset), filled(dataset, fit), fit)))
    back = File(destination.path, kind="expression", genes_in="columns").load()
    np.testing.assert_array_equal(back.values, np.nan_to_num(values, nan=1 / 3))
    if suffix != ".npy":  # which has no labels
        assert list(back.rows) == rows
        assert list(back.columns) == columns
