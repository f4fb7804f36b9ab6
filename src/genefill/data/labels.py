"""Match gene labels across ORFs, names, aliases, letter case and allele suffixes."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

Aliases = Mapping[str, str]
"""From each name of a gene, in lower case, to one name that stands for them all."""

_SUFFIX = re.compile(r"\s+-\s+.*|[ _.-](damp|deletion|ts\w*)$|[δ∆]$")
_NUMBERED_ALLELE = re.compile(r"(?<=^[a-z]{3}\d)-\w+$|(?<=^[a-z]{3}\d\d)-\w+$")


def matches(labels: pd.Index, genes: pd.Index, aliases: Aliases) -> sparse.csr_array:
    """Labels × genes, with 1 where both name the same gene.

    >>> matches(pd.Index(["PSK1 - DELETION", "cdc28-4"]), pd.Index(["CDC28", "psk1"]), {}).toarray()
    array([[0., 1.],
           [1., 0.]])
    """

    def key(name: str) -> str:
        return aliases.get(name) or aliases.get(bare := _SUFFIX.sub("", name), bare)

    ours, theirs = (pd.DataFrame({"text": [str(name).strip() for name in side]}) for side in (labels, genes))
    theirs["key"] = [key(text.lower()) for text in theirs.text]
    known = set(theirs.key)
    # Only a lower-case label that matches nothing as it stands loses its number: NKX2-1 is a gene.
    ours["key"] = [
        whole if (whole := key(text.lower())) in known else key(_NUMBERED_ALLELE.sub("", text).lower())
        for text in ours.text
    ]
    # In some organisms case alone tells two genes apart. If the matrix has both, each must match exactly.
    ours["exactly"] = ours.text.groupby(ours.text.map(str.lower)).transform("nunique") > 1
    pairs = ours.reset_index().merge(theirs.reset_index(), on="key")
    pairs = pairs[~pairs.exactly | (pairs.text_x == pairs.text_y)]
    return sparse.csr_array((np.ones(len(pairs)), (pairs.index_x, pairs.index_y)), (len(labels), len(genes)))


def aliases_of(*tiers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From (gene, another name) pairs. An earlier tier wins; a name that two genes share in one is dropped."""
    found: dict[str, str] = {}
    for tier in reversed(tiers):
        pairs = pd.DataFrame([(gene.lower(), name.lower()) for gene, name in tier if gene and name], columns=[0, 1])
        pairs = pairs.drop_duplicates()
        sole = pairs.drop_duplicates(1, keep=False)
        found |= dict(zip(sole[1], sole[0], strict=True)) | {gene: gene for gene in pairs[0]}
    return found
