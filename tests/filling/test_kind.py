"""Which kind McImpute takes a table for, when none is given."""

import numpy as np
import pandas as pd
import pytest

import genefill
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.filling.checks import read_for
from genefill.io.file import File
from genefill.solvers.registry import named_solver

COUNTS = SyntheticCounts(30, 40).load().values.toarray().astype(float)
WITH_NAN = np.where(np.eye(30, 40, dtype=bool), np.nan, COUNTS)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_dense_counts_have_their_zeros_filled_and_real_values_keep_theirs():
    as_counts = genefill.complete(COUNTS, solver="mcimpute", kind="counts")
    np.testing.assert_array_equal(genefill.complete(COUNTS, solver="mcimpute"), as_counts)
    assert as_counts[COUNTS == 0].any()
    as_values = genefill.complete(WITH_NAN, solver="mcimpute")
    assert np.isfinite(as_values).all()
    assert not as_values[WITH_NAN == 0].any()


@pytest.mark.parametrize(
    ("values", "kind"),
    [(COUNTS, "counts"), (WITH_NAN, "expression"), (COUNTS - 1, "expression"), (COUNTS @ COUNTS.T, "interactions")],
    ids=["counts", "NaN", "negative", "symmetric"],
)
def test_a_file_is_counts_unless_it_cannot_be(values, kind, tmp_path):
    frame = pd.DataFrame(values).add_prefix("G", axis="index").add_prefix("G" if kind == "interactions" else "C")
    frame.to_csv(tmp_path / "table.csv")
    source = read_for(named_solver("mcimpute"), None, lambda kind: File(tmp_path / "table.csv", kind).read())
    assert source.dataset.kind == kind
