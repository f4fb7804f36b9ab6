"""NNSCB's background knowledge: the matrix K, which links the genes that a transcription factor binds together."""

from typing import Any, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.products import for_products, times


class CoBinding(NamedTuple):
    """K = D^−½ σ(BᵀB) D^−½, where B is factors × genes, σ is 1 for a positive count, and D holds the degrees.

    K is never formed as genes × genes. Genes that the same factors bind have one *signature*, and there are far
    fewer signatures than genes. Among signatures, σ(BᵀB) is BᵀB less a sparse excess.

    Attributes:
        signature: Each gene's signature, as a number.
        scale: The diagonal of D^−½, as a column. It is 0 for a gene that no factor binds.
        factors: Signatures × factors, 1 where the factor binds.
        excess: For the few pairs of signatures that share several factors, how many more than one.
    """

    signature: Any
    scale: Any
    factors: Any
    excess: Any

    @classmethod
    def of(cls, binding: sparse.csr_array) -> Self:
        """From a genes × factors matrix that is 1 where the factor binds the gene."""
        signature = _signatures(binding)
        _, first_genes, genes_per_signature = np.unique(signature, return_index=True, return_counts=True)
        factors = binding[first_genes]
        excess = _excess(factors)
        degree = factors @ (factors.T @ genes_per_signature) - excess @ genes_per_signature
        scale = np.where(degree > 0, degree, np.inf) ** -0.5
        return cls(
            signature=signature,
            scale=scale.astype(np.float32)[signature, None],
            factors=factors.astype(np.float32).toarray(),
            excess=for_products(excess),
        )

    def smooth(self, modules: jax.Array) -> jax.Array:
        """SK. If S has an up and a down half, K is applied to each."""
        by_gene = modules.reshape(-1, len(self.signature)).T * self.scale
        by_signature = jax.ops.segment_sum(by_gene, self.signature, len(self.factors))
        neighbour_sums = self.factors @ (self.factors.T @ by_signature) - times(self.excess, by_signature)
        return (neighbour_sums[self.signature] * self.scale).T.reshape(modules.shape)


def _signatures(binding: sparse.csr_array) -> np.ndarray:
    """Number the distinct rows, in the order in which they first appear."""
    factors_by_gene = np.split(binding.sorted_indices().indices, binding.indptr[1:-1])
    numbers, _ = pd.factorize(pd.Series([factors.tobytes() for factors in factors_by_gene]))
    return numbers.astype(np.int32)


def _excess(factors: sparse.csr_array) -> sparse.csr_array:
    """BᵀB − σ(BᵀB) among signatures. It is made in blocks, since BᵀB is far denser than the difference."""
    count = factors.shape[0]
    blocks = []
    for rows in row_blocks((count, count)):
        shared_factors = factors[rows] @ factors.T
        blocks.append(shared_factors - shared_factors.sign())
    return sparse.vstack(blocks, "csr")
