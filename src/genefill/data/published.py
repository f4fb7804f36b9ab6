"""The published matrices that genefill knows by name."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from genefill.data.dataset import Dataset
from genefill.data.delimited import read_matrix
from genefill.data.downloads import fetch


@dataclass(frozen=True)
class InteractionMap:
    """A symmetric map of genetic interaction scores. docs/datasets.md credits each study."""

    study: Literal["esp", "chromosome", "signalling", "plasma", "norman"]

    def load(self) -> Dataset:
        return Dataset.of(_MAPS[self.study](), kind="interactions")


@dataclass(frozen=True)
class Microarrays:
    """Yeast log2 expression ratios."""

    study: Literal["eisen", "gasch"]

    def load(self) -> Dataset:
        origin = f"{_ARRAYS[self.study]} as a gzipped TSV with a row per ORF and a column per array"
        frame = read_matrix(fetch(f"converted/{self.study}.tsv.gz", origin))
        return Dataset.of(frame, kind="expression", genes_in="rows", log_base=2)


def _r_object(name: str) -> Any:
    import rdata

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unknown encoding")
        return rdata.read_rda(fetch(f"emap/{name}.rda"))[name]


def _square(values: Any, genes: Any) -> pd.DataFrame:
    labels = pd.Index([str(gene) for gene in genes])
    return pd.DataFrame(np.asarray(values), labels, labels)


def _esp() -> pd.DataFrame:
    scores = _r_object("gi2005")
    return _square(scores, scores.indexes["dim_0"])


def _chromosome() -> pd.DataFrame:
    alleles = _r_object("gi2007.metadata").itertuples(index=False)
    return _square(_r_object("gi2007"), [f"{gene} - {allele}" for gene, allele in alleles])


def _plasma() -> pd.DataFrame:
    pairs = pd.read_csv(fetch("emap/plasma.gi"), sep="\t", names=["a", "b", "score"])
    genes = np.union1d(pairs.a, pairs.b)
    half = pairs.pivot(index="a", columns="b", values="score").reindex(index=genes, columns=genes).to_numpy()
    return _square(np.fmin(half, half.T), genes)


_MAPS = {
    "esp": _esp,
    "chromosome": _chromosome,
    "signalling": lambda: read_matrix(fetch("emap/mmc3.txt")),
    "plasma": _plasma,
    "norman": lambda: read_matrix(fetch("emap/CRISPRa_K562_emap_gene.txt")),
}
_ARRAYS = {
    "eisen": "the 2,467 genes × 79 arrays of Eisen et al., PNAS, 1998",
    "gasch": "the 6,152 genes × 173 arrays of Gasch et al., Mol Biol Cell, 2000",
}
