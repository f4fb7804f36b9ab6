"""Published tables of proteins, metabolites, drug responses and methylation. docs/datasets.md credits each study."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from genefill.data.dataset import Dataset
from genefill.datasets.downloads import fetch
from genefill.io.reading import read


@dataclass(frozen=True)
class Abundances:
    """Mass spectrometry of proteins or metabolites. They take the place of genes.

    Args:
        study: Which published table. Each has a config of its own, which sets this.
        log2: Take logarithms, as an analyst would. Otherwise the values are the published intensities.
    """

    study: Literal["ups1", "spectronaut", "metabolites"]
    log2: bool = True

    def load(self) -> Dataset:
        if self.study == "ups1":
            return self._ups1()
        if self.study == "spectronaut":
            frame = read(fetch("proteomics/spectronaut_matrix.csv"), missing=("Filtered",)).frame.T
        else:
            frame = read(fetch("proteomics/metabolites_targeted.csv")).frame
        return self._dataset(frame)

    def _dataset(self, frame: pd.DataFrame) -> Dataset:
        intensities = frame.where(frame > 0).dropna(axis="columns", how="all")
        return Dataset.of(np.log2(intensities) if self.log2 else intensities, kind="expression")

    def _ups1(self) -> Dataset:
        """Its truths are for logarithms. A sample's name starts with its dose, as 500amol_1 does."""
        table = read(fetch("proteomics/ups1_proteinGroups.txt.gz"))
        dataset = self._dataset(table.matrix.rename(columns=lambda heading: heading.removeprefix("LFQ intensity ")).T)
        if not self.log2:
            return dataset
        doses = dataset.rows.str.extract(r"^(\d+)amol", expand=False).astype(float)
        fasta_headers = next(cells for cells in table.beside.values() if cells.name == "Fasta headers")
        spiked = fasta_headers.set_axis(table.frame.index)[dataset.columns].str.contains("_UPS")
        return replace(dataset, truths={"log2_doses": np.log2(doses.to_numpy()), "spiked": spiked.to_numpy(bool)})


@dataclass(frozen=True)
class DrugResponses:
    """GDSC's log IC50 of each cell line under each drug. Drugs take the place of genes."""

    def load(self) -> Dataset:
        return Dataset.of(read(fetch("drugs/IC50_v17.csv.gz")).frame, kind="expression")


@dataclass(frozen=True)
class Methylation:
    """Beta values, which are proportions. Probes take the place of genes."""

    def load(self) -> Dataset:
        return Dataset.of(read(fetch("methylation/beta.rda")).frame, kind="expression")
