"""Which terms are over-represented in groups of genes."""

import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.priors import Annotations

ALPHA = 0.05


def enrichment(groups: np.ndarray, genes: pd.Index, annotations: Annotations) -> pd.DataFrame:
    """A row for each group and term that share two genes or more, most significant first.

    The test is hypergeometric, against those of `genes` that have any term, and `corrected` is Bonferroni's
    over the terms that two or more of them have.

    Args:
        groups: Groups × genes, true where a gene is a member.
    """
    from scipy import stats

    terms = annotations.features(genes)
    # Alleles of one gene are one draw.
    first_match = annotations.matches(genes).argmax(axis=1)
    covered = np.flatnonzero(terms.sum(axis=1))
    _, firsts, gene = np.unique(first_match[covered], return_index=True, return_inverse=True)
    merging = sparse.csr_array((np.ones(len(covered)), (covered, gene)), (len(genes), len(firsts)))
    members, terms = (sparse.csr_array(groups, dtype=float) @ merging).sign(), terms[covered[firsts]]
    shared = (members @ terms).tocoo()
    group, term, overlap = (part[shared.data >= 2] for part in (shared.row, shared.col, shared.data))
    sizes, term_sizes = members.sum(axis=1), terms.sum(axis=0)
    cases, case = np.unique([overlap - 1, term_sizes[term], sizes[group]], axis=1, return_inverse=True)
    p = stats.hypergeom.sf(cases[0], len(firsts), cases[1], cases[2])[case.ravel()]
    corrected = np.minimum(p * np.sum(term_sizes >= 2), 1)
    table = {"group": group, "term": annotations.terms[term], "genes": overlap, "p": p, "corrected": corrected}
    return pd.DataFrame(table).sort_values("p", kind="stable", ignore_index=True)
