"""Parts of datasets."""

import numpy as np
import pandas as pd

from genefill.datasets.part import Part
from genefill.support.options import build, named_config


def test_a_part_has_the_originals_values_under_their_labels():
    whole = build("dataset", named_config("dataset", "synthetic_modules")).load()
    part = Part("synthetic_modules", long_side=25, short_side=7).load()

    assert part.shape == (7, 25)
    original = pd.DataFrame(whole.values, whole.rows, whole.columns)
    np.testing.assert_array_equal(part.values, original.loc[part.rows, part.columns])
    assert not part.priors
    assert not Part("synthetic_modules", 25, 7, seed=1).load().columns.equals(part.columns)
