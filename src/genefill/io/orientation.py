"""Which axis of a table has the genes, as far as its labels show."""

import re
from collections.abc import Sequence

import pandas as pd

from genefill.data.dataset import Axis
from genefill.data.priors import Prior

_GENE_LABEL = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|Y[A-P][LR]\d{3}[WC]|(FBgn|WBGene|AT\dG|N[MR]_)\d|gene|orf|g_?\d+$|R[Pp][LS]\d", re.I
)
"""The ids of Ensembl, SGD, FlyBase, WormBase, TAIR and RefSeq, numbered genes, and ribosomal proteins."""
_SAMPLE_LABEL = re.compile(r".*[ACGT]{12}|(GSM|[SE]RR)\d|cell|sample|array|cond|patient|time|[sc]_?\d+$", re.I)
"""Cell barcodes, the ids of GEO and the read archives, and numbered samples."""
_GENE_HEADING = re.compile(r"gene(?!ra)|orf|symbol|ensembl|entrez|probe|feature|transcript|^(gid|uid|uniqid)$", re.I)
_SAMPLE_HEADING = re.compile(r"cell|sample|barcode|array|condition|patient|time", re.I)

LABELS_LOOKED_AT = 200
"""This many, evenly spaced, show what an axis holds."""


def gene_axis(frame: pd.DataFrame, headings: Sequence[str], priors: Sequence[Prior]) -> Axis | None:
    """By the priors' genes, else by the look of the labels, else by the `headings` above the rows' labels.

    Each test gives a positive number if the genes are in rows, a negative one if in columns, and 0 if it can't tell.
    """
    rows, columns = frame.axes
    for_rows = sum(prior.covers(rows).mean() - prior.covers(columns).mean() for prior in priors)
    if not for_rows:
        for_rows = round(_share_of_genes(rows) - _share_of_genes(columns))
    if not for_rows:
        for_rows = _matching(_GENE_HEADING, headings) - _matching(_SAMPLE_HEADING, headings)
    if not for_rows:
        return None
    return "rows" if for_rows > 0 else "columns"


def look_like_genes(labels: pd.Index) -> bool:
    return _share_of_genes(labels) > 0.5


def look_like_samples(labels: pd.Index) -> bool:
    return _share_of_genes(labels) < -0.5


def _share_of_genes(labels: pd.Index) -> float:
    """The share of labels that look like genes, less the share that look like samples."""
    some = [str(label) for label in labels[:: 1 + len(labels) // LABELS_LOOKED_AT]]
    genes = sum(1 for label in some if _GENE_LABEL.match(label))
    samples = sum(1 for label in some if _SAMPLE_LABEL.match(label))
    return (genes - samples) / max(len(some), 1)


def _matching(pattern: re.Pattern[str], headings: Sequence[str]) -> int:
    return sum(1 for heading in headings if pattern.search(heading))
