"""NumPy's .npy files."""

from pathlib import Path

import numpy as np
import pandas as pd

from genefill.io.opening import require_room_for_cells
from genefill.io.table import NUMERIC_KINDS, Table
from genefill.support.errors import Refusal


def read_npy(path: Path) -> Table:
    """The file is mapped first, so that its shape can be checked before any of it is read."""
    values = np.load(path, mmap_mode="r", allow_pickle=False)
    if values.ndim != 2 or values.dtype.kind not in NUMERIC_KINDS:
        raise Refusal(f"{path} holds no matrix: it is {values.dtype} in {values.ndim} dimensions")
    require_room_for_cells(path, values.size)
    return Table(pd.DataFrame(np.array(values)))
