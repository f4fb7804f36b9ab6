"""Match gene labels across ORFs, names, aliases, letter case and allele suffixes."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import sparse

Aliases = Mapping[str, str]
"""From each name of a gene, in lower case, to one name that stands for them all."""

_ALLELE_SUFFIX = re.compile(r"\s+-\s+.*|[ _.-](damp|deletion|ts\w*)$|[δ∆]$")
"""What screens add to a gene's name to say which mutant it is, in lower case: "psk1 - deletion", "psk1_damp"."""

_ALLELE_NUMBER = re.compile(r"(?<=^[a-z]{3}\d)-\w+$|(?<=^[a-z]{3}\d\d)-\w+$")
"""The end of a yeast allele's name, such as the "-4" of cdc28-4. It needs lower case, because NKX2-1 is a gene."""


def matches(labels: pd.Index, genes: pd.Index, aliases: Aliases) -> sparse.csr_array:
    """Labels × genes, with 1 where both name the same gene.

    >>> matches(pd.Index(["PSK1 - DELETION", "cdc28-4"]), pd.Index(["CDC28", "psk1"]), {}).toarray()
    array([[0., 1.],
           [1., 0.]])
    """
    gene_table = _numbered_texts(genes)
    gene_table["key"] = [_key(text, aliases) for text in gene_table["text"]]
    gene_keys = set(gene_table["key"])

    label_table = _numbered_texts(labels)
    label_table["key"] = [_key_of_label(text, aliases, gene_keys) for text in label_table["text"]]
    # In some organisms case alone tells two genes apart. If the matrix has both, each must match exactly.
    spellings = label_table["text"].groupby(label_table["text"].map(str.lower)).transform("nunique")
    label_table["case_matters"] = spellings > 1

    pairs = label_table.merge(gene_table, on="key", suffixes=("_of_label", "_of_gene"))
    same_spelling = pairs["text_of_label"] == pairs["text_of_gene"]
    pairs = pairs[same_spelling | ~pairs["case_matters"]]
    positions = (pairs["position_of_label"], pairs["position_of_gene"])
    return sparse.csr_array((np.ones(len(pairs)), positions), (len(labels), len(genes)))


def _numbered_texts(names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"position": np.arange(len(names)), "text": [str(name).strip() for name in names]})


def _key(name: str, aliases: Aliases) -> str:
    """The one name that stands for a gene. A name loses its allele suffix only if it is no alias as it stands."""
    name = name.lower()
    if aliases.get(name):
        return aliases[name]
    bare = _ALLELE_SUFFIX.sub("", name)
    return aliases.get(bare, bare)


def _key_of_label(label: str, aliases: Aliases, gene_keys: set[str]) -> str:
    """A matrix's label loses its allele number only if it matches no gene as it stands."""
    key = _key(label, aliases)
    if key in gene_keys:
        return key
    return _key(_ALLELE_NUMBER.sub("", label), aliases)


def aliases_of(*tiers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From tiers of (gene, another name) pairs. An earlier tier wins; a name that two genes share in one is dropped."""
    aliases: dict[str, str] = {}
    for tier in reversed(tiers):
        lower_case = [(gene.lower(), name.lower()) for gene, name in tier if gene and name]
        pairs = pd.DataFrame(lower_case, columns=["gene", "name"]).drop_duplicates()
        unambiguous = pairs.drop_duplicates("name", keep=False)
        aliases.update(zip(unambiguous["name"], unambiguous["gene"], strict=True))
        # A gene's own name stands for itself, even if it is another gene's alias.
        aliases.update({gene: gene for gene in pairs["gene"]})
    return aliases
