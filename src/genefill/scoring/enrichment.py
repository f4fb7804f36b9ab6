"""Which terms are over-represented in groups of genes."""

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.priors import Annotations

FEWEST_SHARED_GENES = 2
"""A term is tested in a group only if this many of its members have it. One gene alone shows nothing shared."""


def enrichment(groups: np.ndarray, genes: pd.Index, annotations: Annotations) -> pd.DataFrame:
    """A row for each group and term that share two genes or more, most significant first.

    The test is hypergeometric, against those of `genes` that have any term. The column `corrected` has
    Bonferroni's correction for the number of terms that two or more of those genes have.

    Args:
        groups: Groups × genes, true where a gene is a member.
    """
    members, terms = _by_annotated_gene(groups, genes, annotations)
    group_sizes = members.sum(axis=1)
    term_sizes = terms.sum(axis=0)

    overlaps = (members @ terms).tocoo()
    tested = overlaps.data >= FEWEST_SHARED_GENES
    group = overlaps.row[tested]
    term = overlaps.col[tested]
    overlap = overlaps.data[tested]

    p_values = _hypergeometric_tail(overlap, term_sizes[term], group_sizes[group], population=terms.shape[0])
    testable_terms = np.sum(term_sizes >= FEWEST_SHARED_GENES)
    table = pd.DataFrame(
        {
            "group": group,
            "term": annotations.terms[term],
            "genes": overlap,
            "p": p_values,
            "corrected": np.minimum(p_values * testable_terms, 1),
        }
    )
    return table.sort_values("p", kind="stable", ignore_index=True)


def _by_annotated_gene(
    groups: np.ndarray, labels: pd.Index, annotations: Annotations
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Groups × genes and genes × terms, over the genes that have any term.

    Labels that are alleles of one gene are merged, so that the gene counts as one draw.
    """
    terms = annotations.features(labels)
    annotated = np.flatnonzero(terms.sum(axis=1))
    matched_gene = annotations.matches(labels).argmax(axis=1)[annotated]
    _, first_allele, gene_number = np.unique(matched_gene, return_index=True, return_inverse=True)
    label_to_gene = sparse.csr_array(
        (np.ones(len(annotated)), (annotated, gene_number)), shape=(len(labels), len(first_allele))
    )
    members = (sparse.csr_array(groups, dtype=float) @ label_to_gene).sign()
    return members, terms[annotated[first_allele]]


def _hypergeometric_tail(
    overlaps: np.ndarray, term_sizes: np.ndarray, group_sizes: np.ndarray, population: int
) -> np.ndarray:
    """The chance of an overlap at least as large. Many tests have the same counts, and those are computed once."""
    from scipy import stats

    distinct_tests, test_number = np.unique([overlaps, term_sizes, group_sizes], axis=1, return_inverse=True)
    overlaps, term_sizes, group_sizes = distinct_tests
    p_values = stats.hypergeom.sf(overlaps - 1, population, term_sizes, group_sizes)
    return p_values[test_number.ravel()]
