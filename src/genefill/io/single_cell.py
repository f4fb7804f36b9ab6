"""What the readers of single-cell formats share."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy import sparse

from genefill.support.resources import require_memory

if TYPE_CHECKING:
    from anndata import AnnData

READING_ENTRY = "genefill_matrix"
"""The entry of `uns` that says of a filled table what it holds, and which axis has the genes.

With no NaN left in it, it would else be read back as counts.
"""


def annotated(matrix: Any, cells: Iterable[Any], genes: Iterable[Any], **columns: Any) -> AnnData:
    """A sparse AnnData of cells × genes. `columns` describe the genes."""
    from anndata import AnnData

    obs = pd.DataFrame(index=pd.Index(map(str, cells), object))
    var = pd.DataFrame(index=pd.Index(map(str, genes), object))
    # AnnData warns of repeated names, which are kept as they are.
    with warnings.catch_warnings(action="ignore"):
        return AnnData(sparse.csr_matrix(matrix), obs, var.assign(**columns))


def require_room_for_counts(path: Path, needed_bytes: int) -> None:
    require_memory(needed_bytes, f"reading {path}", "keep fewer cells or genes")
