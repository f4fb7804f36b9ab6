"""The published matrices that genefill knows by name. docs/datasets.md credits each study."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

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
from genefill.io.related import with_related
from genefill.io.time_series import series_of
from genefill.support.errors import Refusal

_MAP_FILES = {
    "esp": "emap/gi2005.rda",
    "signalling": "emap/mmc3.txt",
    "plasma": "emap/plasma.gi",
    "norman": "emap/CRISPRa_K562_emap_gene.txt",
    "k562": "emap/K562_GI_scores.csv",
    "jurkat_map": "emap/Jurkat_GI_scores.csv",
}
"""The file of each interaction map that comes with its labels. The chromosome map has them in a second file."""

_OTHER_CELL_LINE = {"k562": "jurkat_map", "jurkat_map": "k562"}
"""Horlbeck et al. screened mostly the same pairs in two cell lines."""

_MICROARRAY_ORIGINS = {
    "eisen": "the 2,467 genes × 79 arrays of Eisen et al., PNAS, 1998",
    "gasch": "the 6,152 genes × 173 arrays of Gasch et al., Mol Biol Cell, 2000",
}
"""What a user must get for each microarray study, since neither has a public download in this form."""

_SINGLE_CELL_ORIGINS = {
    "deng": "GEO's GSE45719",
    "zeisel": "GEO's GSE60361",
    "usoskin": "GEO's GSE59739",
    "jurkat": "the Jurkat and 293T mixture of Zheng et al., Nat Commun, 2017",
}
"""What a user must get for each single-cell study that has no public download in this form."""


@dataclass(frozen=True)
class InteractionMap:
    """A symmetric map of genetic interaction scores. The yeast maps come with the priors `ppi` and `go`.

    Args:
        study: Which published map. Each has a config of its own, which sets this.
        related: Other maps, each by its name or its path. For k562 and jurkat_map, true stands for the other one.
        shared_genes: Keep only the genes that all of those have too.
    """

    study: Literal["esp", "chromosome", "signalling", "plasma", "norman", "k562", "jurkat_map"]
    related: bool | str | tuple[str, ...] | None = None
    shared_genes: bool = False

    def load(self) -> Dataset:
        dataset = self._dataset_of(_scores_of(self.study))
        sources = {Path(name).name.partition(".")[0]: _scores_or_path(name) for name in self._related_names()}
        if not self.shared_genes:
            return with_related(dataset, sources, aliases={})
        if not sources:
            raise Refusal("dataset.shared_genes needs dataset.related")
        priors = with_related(replace(dataset, priors={}), sources, aliases={}).priors
        is_shared = np.all([prior.covers(dataset.rows) for prior in priors.values()], axis=0)
        shared = pd.DataFrame(dataset.values, dataset.rows, dataset.columns).loc[is_shared, is_shared]
        return with_related(self._dataset_of(shared), sources, aliases={})

    def _related_names(self) -> tuple[str, ...]:
        if self.related is True:
            if self.study not in _OTHER_CELL_LINE:
                raise Refusal(f"{self.study} comes with no related map; name one, as in dataset.related=plasma")
            return (_OTHER_CELL_LINE[self.study],)
        if isinstance(self.related, str):
            return (self.related,)
        return self.related or ()

    def _dataset_of(self, frame: pd.DataFrame) -> Dataset:
        if self.study in ("norman", "k562", "jurkat_map"):  # Their genes are human, so the yeast priors don't apply.
            return Dataset.of(frame, kind="interactions")
        priors = Deferred({"ppi": yeast.ppi, "go": yeast.go})
        truths = Deferred({"complexes": yeast.complexes, "go": yeast.go_with_ancestors})
        return Dataset.of(frame, kind="interactions", priors=priors, truths=truths)


def _scores_of(study: str) -> pd.DataFrame:
    if study == "chromosome":
        return _chromosome_scores()
    return read(fetch(_MAP_FILES[study])).matrix


def _scores_or_path(name: str) -> pd.DataFrame | str:
    return _scores_of(name) if name in (*_MAP_FILES, "chromosome") else name


def _chromosome_scores() -> pd.DataFrame:
    """The map has several alleles of some genes, so each label names a gene and its allele."""
    alleles = r_objects(fetch("emap/gi2007.metadata.rda"))["gi2007.metadata"]
    labels = [f"{gene} - {allele}" for gene, allele in alleles.itertuples(index=False)]
    frame = read(fetch("emap/gi2007.rda")).frame
    return frame.set_axis(labels, axis="index").set_axis(labels, axis="columns")


@dataclass(frozen=True)
class Microarrays:
    """Yeast log2 expression ratios. Gasch's come with the binding data of Lee et al., 2002.

    Args:
        study: Whose arrays. Each study has a config of its own, which sets this.
        series: One of Eisen's time series, on the genes that are complete in all 79 arrays.
    """

    study: Literal["eisen", "gasch"]
    series: Literal["alpha", "cdc15"] | None = None

    def load(self) -> Dataset:
        origin = f"{_MICROARRAY_ORIGINS[self.study]} as a gzipped TSV with a row per ORF and a column per array"
        frame = read(fetch(f"converted/{self.study}.tsv.gz", origin)).frame
        series_of_arrays = None
        if self.series:
            frame = frame.dropna().filter(regex=f"^{self.series} ")
            series_of_arrays = np.zeros(frame.shape[1], int)
        return Dataset.of(
            frame,
            kind="expression",
            genes_in="rows",
            log_base=2,
            series=series_of_arrays,
            priors=Deferred({BINDING: yeast.lee_binding}) if self.study == "gasch" else {},
            truths=Deferred({"go": yeast.go_with_ancestors}),
        )


@dataclass(frozen=True)
class Dream4:
    """One of DREAM4's five simulated networks of 100 genes, with its gold standard.

    Args:
        network: Which of them, from 1 to 5.
        design: "multifactorial" gives steady states, "timeseries" time series, and "knockouts" a knockout of each gene.
        tell_targets: Let the solver know which gene each knockout is of.
    """

    network: Annotated[int, Field(ge=1, le=5)] = 1
    design: Literal["multifactorial", "timeseries", "knockouts"] = "multifactorial"
    tell_targets: bool = False

    def load(self) -> Dataset:
        if self.tell_targets and self.design != "knockouts":
            raise Refusal("only DREAM4's knockouts have targets to tell; use dataset=dream4_knockouts")
        frame = read(fetch(f"dream4/insilico_size100_{self.network}_{self.design}.tsv")).frame
        series = series_of(frame.index.to_numpy(float)) if self.design == "timeseries" else None
        perturbed = np.eye(len(frame), dtype=bool) if self.tell_targets else None  # Sample k lacks gene k.
        # The time series and the knockouts are of the same five networks, and the multifactorial data of five others.
        network = f"multifactorial_{self.network}" if self.design == "multifactorial" else self.network
        gold = read_gold(fetch(f"dream4/DREAM4_GoldStandard_InSilico_Size100_{network}.tsv"))
        return Dataset.of(frame, kind="expression", series=series, perturbed=perturbed, truths={"gold": gold})


@dataclass(frozen=True)
class SingleCells:
    """Counts, with each cell's type as its study gives it.

    Args:
        study: Whose cells. Each study has a config of its own, which sets this.
    """

    study: Literal["pbmc3k", "cellbench", "deng", "zeisel", "usoskin", "jurkat"]

    def load(self) -> Dataset:
        if self.study == "cellbench":
            return _cellbench()
        if self.study == "pbmc3k":
            path = fetch("scrna/pbmc3k.rda")
        else:
            origin = f"{_SINGLE_CELL_ORIGINS[self.study]} as an AnnData of counts with the types in obs['cell_type']"
            path = fetch(f"converted/{self.study}.h5ad", origin)
        cells = read(path)
        labels = cells.obs.cell_type.astype(object).to_numpy()
        return Dataset.of(cells, kind="counts", truths={"labels": labels})


def _cellbench() -> Dataset:
    """A cell's type is the cell line that demuxlet found from its genotype. Doublets get none."""
    frame = read(fetch("scrna/sc_celseq2.count.csv.gz")).frame
    metadata = pd.read_csv(fetch("scrna/sc_celseq2.metadata.csv.gz")).loc[frame.columns]
    is_singlet = metadata.demuxlet_cls == "SNG"
    labels = metadata.cell_line_demuxlet.where(is_singlet).to_numpy()
    return Dataset.of(frame, kind="counts", genes_in="rows", truths={"labels": labels})
