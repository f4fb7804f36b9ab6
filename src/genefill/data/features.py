"""The columns of an AnnData's matrix, of which only gene expression is modelled."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import Lazy
from genefill.data.layers import RAW_LAYER, matrix_in, raw_of
from genefill.support.display import listed
from genefill.support.errors import Refusal

if TYPE_CHECKING:
    from anndata import AnnData

FEATURE_TYPES = "feature_types"
"""The column of `var` in which scanpy keeps each feature's type."""

_RNA_TYPES = ("gene expression", "gex", "rna")
"""Cell Ranger's name for RNA, and the two that people shorten it to, in lower case."""

_OTHER_TYPES = (
    "antibody capture",
    "antigen capture",
    "crispr guide capture",
    "multiplexing capture",
    "custom",
    "peaks",
)
"""Cell Ranger's other types. A column with none of its types holds something else, such as biotypes."""


@dataclass(frozen=True, eq=False)
class Features:
    """A matrix of cells × features as it was given.

    Attributes:
        var: Describes its columns.
        modelled: Which of them are gene expression. The others, such as antibodies, pass through unchanged.
    """

    matrix: Any
    var: pd.DataFrame
    modelled: np.ndarray

    @classmethod
    def of(cls, data: AnnData, layer: str) -> Self:
        var = pd.DataFrame(raw_of(data).var if layer == RAW_LAYER else data.var)
        if FEATURE_TYPES not in var and FEATURE_TYPES in data.var and data.var_names.is_unique:
            var = var.assign(**{FEATURE_TYPES: data.var[FEATURE_TYPES].reindex(var.index).array})
        return cls(matrix_in(data, layer), var, _is_gene_expression(var))

    @property
    def genes(self) -> pd.Index:
        return self.var.index[self.modelled]

    def expression(self) -> Any:
        """The modelled columns."""
        return self.matrix if self.modelled.all() else self.matrix[:, self.modelled]

    def notes(self) -> tuple[str, ...]:
        if self.modelled.all():
            return ()
        counts = self.var[FEATURE_TYPES][~self.modelled].astype(str).value_counts(sort=False)
        others = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        return (f"only gene expression was modelled; the other features pass through unchanged: {others}",)

    def in_all_columns(self, result: Any) -> Any:
        """A result for the modelled columns, with the given values in the others."""
        if self.modelled.all():
            return result

        def rows(cells: np.ndarray) -> np.ndarray:
            modelled = result[cells]
            others = self._others[cells]
            whole = np.empty((len(cells), len(self.modelled)), np.result_type(modelled, np.float32))
            whole[:, self.modelled] = modelled
            whole[:, ~self.modelled] = others.toarray()
            return whole

        return Lazy(self.matrix.shape, rows)

    def flags_in_all_columns(self, flags: np.ndarray, elsewhere: bool) -> np.ndarray:
        """A true or false for each feature, from one for each modelled gene."""
        whole = np.full(len(self.modelled), elsewhere)
        whole[self.modelled] = flags
        return whole

    @cached_property
    def _others(self) -> sparse.csr_array:
        return sparse.csr_array(self.matrix[:, ~self.modelled])


def _is_gene_expression(var: pd.DataFrame) -> np.ndarray:
    """A feature whose type isn't given is a gene."""
    if FEATURE_TYPES not in var:
        return np.ones(len(var), bool)
    given = var[FEATURE_TYPES]
    types = given.astype(str).str.strip().str.lower().str.replace("_", " ")
    if not types.isin([*_RNA_TYPES, *_OTHER_TYPES]).any():
        return np.ones(len(var), bool)
    is_rna = (types.isin([*_RNA_TYPES, ""]) | given.isna()).to_numpy(bool)
    if not is_rna.any():
        raise Refusal(f"only Gene Expression features are modelled, and these are all {listed(given)}")
    return is_rna
