"""What is known about genes apart from the matrix."""

from dataclasses import dataclass

import pandas as pd
from scipy import sparse

BINDING = "binding"
"""The name of the prior that says which transcription factors bind each gene."""


@dataclass(frozen=True, eq=False)
class Network:
    """Weighted, undirected links between genes, which need not be in the matrix."""

    genes: pd.Index
    links: sparse.csr_array
