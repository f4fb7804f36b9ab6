"""Which axis of a table has the genes, as far as its labels show."""

import re
from collections.abc import Iterable

import pandas as pd

from genefill.data.dataset import Axis
from genefill.data.priors import Prior

_GENE = re.compile(
    r"ENS[A-Z]*[GT]\d{6}|Y[A-P][LR]\d{3}[WC]|(FBgn|WBGene|AT\dG|N[MR]_)\d|gene|orf|g_?\d+$|R[Pp][LS]\d", re.I
)
_SAMPLE = re.compile(r".*[ACGT]{12}|(GSM|[SE]RR)\d|cell|sample|array|cond|patient|time|[sc]_?\d+$", re.I)
_GENE_CORNER = re.compile(r"gene|orf|symbol|ensembl|entrez|probe|feature|transcript|^(gid|uid|uniqid)$", re.I)
_SAMPLE_CORNER = re.compile(r"cell|sample|barcode|array|condition|patient|time", re.I)


def genes_in(frame: pd.DataFrame, corners: Iterable[str], priors: Iterable[Prior]) -> Axis | None:
    """By the priors' genes, else by the look of the labels, else by what the columns of labels are called."""
    priors, corners = list(priors), list(corners)
    rows, columns = frame.axes
    for evidence in (
        lambda: sum(prior.covers(rows).mean() - prior.covers(columns).mean() for prior in priors),
        lambda: round(_geneness(rows) - _geneness(columns)),
        lambda: sum(bool(_GENE_CORNER.search(name)) - bool(_SAMPLE_CORNER.search(name)) for name in corners),
    ):
        if lean := evidence():
            return "rows" if lean > 0 else "columns"
    return None


def _geneness(labels: pd.Index) -> float:
    sample = [str(label) for label in labels[:: 1 + len(labels) // 200]]
    return sum(bool(_GENE.match(label)) - bool(_SAMPLE.match(label)) for label in sample) / len(sample)
