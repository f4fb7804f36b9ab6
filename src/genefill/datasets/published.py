"""The published matrices that genefill knows by name. docs/datasets.md credits each study."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from genefill.data.dataset import Dataset
from genefill.data.priors import BINDING, Deferred
from genefill.datasets import yeast
from genefill.datasets.downloads import fetch
from genefill.io.links import read_gold
from genefill.io.r_data import r_objects
from genefill.io.reading import read
from genefill.io.time_series import series_of


@dataclass(frozen=True)
class InteractionMap:
    """A symmetric map of genetic interaction scores. The yeast maps come with `ppi` and `go`."""

    study: Literal["esp", "chromosome", "signalling", "plasma", "norman"]

    def load(self) -> Dataset:
        frame = _chromosome() if self.study == "chromosome" else read(fetch(_MAPS[self.study])).matrix
        if self.study == "norman":
            return Dataset.of(frame, kind="interactions")
        priors = Deferred({"ppi": yeast.ppi, "go": yeast.go})
        truths = Deferred({"complexes": yeast.complexes, "go": yeast.go_with_ancestors})
        return Dataset.of(frame, kind="interactions", priors=priors, truths=truths)


@dataclass(frozen=True)
class Microarrays:
    """Yeast log2 expression ratios. Gasch's come with the binding data of Lee et al., 2002.

    Args:
        series: One of Eisen's time series, on the genes that are complete in all 79 arrays.
    """

    study: Literal["eisen", "gasch"]
    series: Literal["alpha", "cdc15"] | None = None

    def load(self) -> Dataset:
        origin = f"{_ARRAYS[self.study]} as a gzipped TSV with a row per ORF and a column per array"
        frame = read(fetch(f"converted/{self.study}.tsv.gz", origin)).frame
        more: dict[str, Any] = {"truths": Deferred({"go": yeast.go_with_ancestors}), "log_base": 2}
        if self.study == "gasch":
            more["priors"] = Deferred({BINDING: yeast.lee_binding})
        if self.series:
            frame = frame.dropna().filter(regex=f"^{self.series} ")
            more["series"] = np.zeros(frame.shape[1], int)
        return Dataset.of(frame, kind="expression", genes_in="rows", **more)


@dataclass(frozen=True)
class Dream4:
    """One of DREAM4's five simulated networks of 100 genes, with its gold standard."""

    network: Annotated[int, Field(ge=1, le=5)] = 1
    design: Literal["multifactorial", "timeseries"] = "multifactorial"

    def load(self) -> Dataset:
        frame = read(fetch(f"dream4/insilico_size100_{self.network}_{self.design}.tsv")).frame
        in_time = self.design == "timeseries"
        gold = f"dream4/DREAM4_GoldStandard_InSilico_Size100_{'multifactorial_' * (not in_time)}{self.network}.tsv"
        series = series_of(frame.index.to_numpy(float)) if in_time else None
        return Dataset.of(frame, kind="expression", series=series, truths={"gold": read_gold(fetch(gold))})


@dataclass(frozen=True)
class SingleCells:
    """Counts, with each cell's type as its study gives it."""

    study: Literal["pbmc3k", "cellbench", "deng", "zeisel", "usoskin", "jurkat"]

    def load(self) -> Dataset:
        if self.study == "cellbench":
            frame = read(fetch("scrna/sc_celseq2.count.csv.gz")).frame
            cells = pd.read_csv(fetch("scrna/sc_celseq2.metadata.csv.gz")).loc[frame.columns]
            labels = cells.cell_line_demuxlet.where(cells.demuxlet_cls == "SNG").to_numpy()  # doublets have none
            return Dataset.of(frame, kind="counts", genes_in="rows", truths={"labels": labels})
        if self.study == "pbmc3k":
            data = read(fetch("scrna/pbmc3k.rda"))
        else:
            origin = f"{_CELLS[self.study]} as an AnnData of counts with the types in obs['cell_type']"
            data = read(fetch(f"converted/{self.study}.h5ad", origin))
        return Dataset.of(data, kind="counts", truths={"labels": data.obs.cell_type.astype(object).to_numpy()})


def _chromosome() -> pd.DataFrame:
    alleles = r_objects(fetch("emap/gi2007.metadata.rda"))["gi2007.metadata"].itertuples(index=False)
    labels = [f"{gene} - {allele}" for gene, allele in alleles]
    return read(fetch("emap/gi2007.rda")).frame.set_axis(labels).set_axis(labels, axis=1)


_MAPS = {
    "esp": "emap/gi2005.rda",
    "signalling": "emap/mmc3.txt",
    "plasma": "emap/plasma.gi",
    "norman": "emap/CRISPRa_K562_emap_gene.txt",
}
_ARRAYS = {
    "eisen": "the 2,467 genes × 79 arrays of Eisen et al., PNAS, 1998",
    "gasch": "the 6,152 genes × 173 arrays of Gasch et al., Mol Biol Cell, 2000",
}
_CELLS = {
    "deng": "GEO's GSE45719",
    "zeisel": "GEO's GSE60361",
    "usoskin": "GEO's GSE59739",
    "jurkat": "the Jurkat and 293T mixture of Zheng et al., Nat Commun, 2017",
}
