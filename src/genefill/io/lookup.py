"""Look up a matrix's labels in a table that describes them."""

from typing import Any

import pandas as pd

from genefill.io.records import records_of
from genefill.support.errors import Refusal


def records_by_label(source: Any, labels: pd.Index) -> pd.DataFrame:
    """The first record of each label, from a table that has them in its first column. Absent ones get NaN."""
    records, name = records_of(source)
    keys = records.iloc[:, 0]
    first_records = records.set_axis(keys)[~keys.duplicated().to_numpy()]
    in_order = first_records.reindex(labels.astype(str))
    if in_order.iloc[:, 0].isna().all():
        raise Refusal(f"{name} has none of the matrix's labels, such as {labels[0]!r}, in its first column")
    return in_order.reset_index(drop=True)
