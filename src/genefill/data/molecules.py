"""The whole counts behind normalised ones.

RPM, `normalize_total`, FPKM and TPM all have the form::

    value[cell, gene] = count[cell, gene] · cell's unit · gene's unit

A model of sampling noise needs the counts. The units are found from the values being whole multiples of them. If they
aren't, as with the counts that RSEM and salmon estimate, the units are modelled. A read counts as a molecule here.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from genefill.data import multiples
from genefill.data.blocks import Lazy
from genefill.data.multiples import by_blocks, for_each_entry, with_values

LEAST_WHOLE_SHARE = 0.25
"""Estimated counts are whole wherever no read was ambiguous. Of other values, rounding makes at most a tenth whole."""
WHOLE_TOLERANCE = 0.005
"""How near a whole number such an unambiguous count must be."""
COMMON_SHARE = 0.4
"""A value is common if it is at least this share as frequent as the mode. Ones are, even if twos outnumber them."""
SPIKE_RATIO = 5
"""A count that is this many times as frequent as the one below it is an artefact, since true counts spread smoothly."""
LEAST_SPIKE = 10
"""Counts that were rounded to a decimal or more before they were normalised have a spike here or above."""
ALTERNATIONS = 3
"""Times that the cells' units and the genes' are each fitted given the other's."""
PROMISING_SHARE = 0.4
"""While the cells' units are still rough, genes with this share of the entries must have a divisor for it to go on."""
LARGEST_GENE_DIVISOR = 128
"""A gene that always has more molecules than this is so well measured that its exact unit hardly matters."""
LEAST_RELATIVE_UNIT = 0.05
"""Few genes are twenty times the usual length. A lower value is rather a sliver of an ambiguous read."""
BURST = 4
"""Poisson sampling almost never gives a rare gene more molecules than this."""
MOST_BURSTS = 0.08
"""If more of the rare genes' values are bursts, they are amplified reads. Markers of cell types make far fewer."""
READ_QUANTILE = 0.05
"""Low enough to be one read or a few, and above the odd sliver of an ambiguous read."""
MOST_READS_PER_MOLECULE = 300
"""Bounds a read's unit where slivers are common."""
RARE_DETECTION = 0.5
"""Under Poisson sampling, a gene seen in under this share of cells has one molecule in over two thirds of those."""
USUAL_DETECTION = 0.95
"""A gene seen in over this share of cells may never have just one molecule, so its values only bound its unit."""


class Units(NamedTuple):
    """One molecule's value is its cell's unit times its gene's."""

    cells: np.ndarray
    genes: np.ndarray

    def of_entries(self, matrix: sparse.csr_array) -> np.ndarray:
        """One molecule's value at each entry that the matrix stores."""
        return for_each_entry(matrix, self.cells.astype(np.float32)) * self.genes.astype(np.float32)[matrix.indices]

    def to_values(self, counts: Any) -> Lazy:
        """An estimate of counts, in the units of the input."""
        return Lazy(counts.shape, lambda cells: counts[cells] * self._of_cells(cells))

    def to_counts(self, values: Any) -> Lazy:
        """An estimate in the units of the input, as counts."""
        return Lazy(values.shape, lambda cells: values[cells] / self._of_cells(cells))

    def _of_cells(self, cells: np.ndarray) -> np.ndarray:
        return np.outer(self.cells[cells].astype(np.float32), self.genes.astype(np.float32))


class Molecules(NamedTuple):
    """Whole counts and their units. They are `exact` if the values are multiples of the units, and else modelled."""

    counts: sparse.csr_array
    units: Units
    exact: bool


def molecules_in(values: sparse.csr_array) -> Molecules:
    """The counts that best explain a matrix of cells × genes whose values are normalised."""
    for find_units in (_units_of_cells, _units_of_cells_and_genes):
        units = find_units(values)
        if units is not None:
            counts = _counts(values, units)
            if not _are_in_steps_of_rounding(counts):
                return Molecules(counts, units, exact=True)
    units = _units_of_estimated_counts(values) or _modelled_units(values)
    return Molecules(_counts(values, units), units, exact=False)


def _counts(values: sparse.csr_array, units: Units) -> sparse.csr_array:
    counts = with_values(values, np.rint(values.data / units.of_entries(values))).copy()
    counts.eliminate_zeros()
    return counts


def _are_in_steps_of_rounding(counts: sparse.csr_array) -> bool:
    """Estimated counts with two decimals are multiples of 0.01. If that was taken for the unit, 100 stands out."""
    sampled = multiples.sample_of_rows(counts).data
    distinct, frequencies = np.unique(sampled, return_counts=True)
    mode = distinct[frequencies.argmax()]
    return bool(mode >= LEAST_SPIKE and frequencies.max() > SPIKE_RATIO * (1 + np.sum(sampled == mode - 1)))


def _units_of_cells(values: sparse.csr_array) -> Units | None:
    """For RPM and `normalize_total`, where a cell's values have a common divisor."""
    sample = multiples.sample_of_rows(values)
    least = multiples.least_unit(sample.data)

    def divisors(cells: sparse.csr_array) -> np.ndarray:
        return multiples.common_divisors(cells, multiples.row_minima(cells), least)

    if not _mostly_found(sample, divisors(sample)):
        return None
    cells = by_blocks(divisors, values)
    unknown = np.isnan(cells)
    cells[unknown] = _lowest_common_values(values[unknown])
    return Units(_usual_where_unknown(cells), np.ones(values.shape[1]))


def _units_of_cells_and_genes(values: sparse.csr_array) -> Units | None:
    """For FPKM and TPM. Equal counts are common, so modes line the cells up. Each gene's values then have a divisor."""
    sample = multiples.sample_of_rows(values)
    sample_by_gene = sample.T.tocsr()
    # Two cells most often have the same count of a gene. So one cell's values will do as the genes' first units.
    middle_cell = np.argsort(np.diff(sample.indptr))[sample.shape[0] // 2]
    genes = sample[[middle_cell]].toarray()[0].astype(float)
    for _ in range(ALTERNATIONS):
        cells = multiples.row_modes(_per_column_unit(sample, genes))
        genes = _lowest_common_values(_per_column_unit(sample_by_gene, cells))
    least = multiples.least_unit(sample.data) / np.median(_usual_where_unknown(cells))

    def cell_units(cells: sparse.csr_array) -> np.ndarray:
        return multiples.refined(cells, _lowest_common_values(cells))

    def gene_units(genes: sparse.csr_array) -> np.ndarray:
        return multiples.common_divisors(genes, _lowest_common_values(genes), least)

    for _ in range(ALTERNATIONS):
        by_gene = _per_column_unit(sample_by_gene, cells)
        genes = gene_units(by_gene)
        if not _mostly_found(by_gene, genes, PROMISING_SHARE):
            return None
        cells = cell_units(_per_column_unit(sample, genes))
    if not _mostly_found(by_gene, genes):
        return None

    cells = by_blocks(cell_units, _per_column_unit(values, genes))
    by_gene = _per_column_unit(values.T.tocsr(), cells)
    genes = by_blocks(gene_units, by_gene)
    return Units(_usual_where_unknown(cells), _with_units_of_deep_genes(genes, by_gene, least))


def _with_units_of_deep_genes(units: np.ndarray, by_gene: sparse.csr_array, least: float) -> np.ndarray:
    """A gene with no unit yet may always have many molecules. If a longer search fails too, it gets the usual unit."""
    unknown = np.isnan(units)
    minima = multiples.row_minima(by_gene)
    units = units.copy()
    units[unknown] = multiples.common_divisors(by_gene[unknown], minima[unknown], least, LARGEST_GENE_DIVISOR)
    return np.where(np.isnan(units), _usual_within(units, minima), units)


def _lowest_common_values(matrix: sparse.csr_array) -> np.ndarray:
    """Unlike a row's minimum, this isn't led astray by the few columns whose own units are still wrong."""
    return multiples.row_modes(matrix, COMMON_SHARE)


def _units_of_estimated_counts(values: sparse.csr_array) -> Units | None:
    """For estimated counts, as they are or times a factor for each cell. Those that were unambiguous show the unit."""
    genes = np.ones(values.shape[1])
    sample = multiples.sample_of_rows(values)
    if _are_often_whole(sample.data):
        return Units(np.ones(values.shape[0]), genes)
    modes = _lowest_common_values(sample)
    counts = sample.data / for_each_entry(sample, modes)
    # Each cell's mode is whole by construction, so it is left out.
    if _are_often_whole(counts[np.rint(counts) > 1]):
        return Units(_usual_where_unknown(by_blocks(_lowest_common_values, values)), genes)
    return None


def _are_often_whole(counts: np.ndarray) -> bool:
    is_whole = np.abs(counts - np.maximum(np.rint(counts), 1)) < WHOLE_TOLERANCE
    return bool(np.count_nonzero(is_whole) > LEAST_WHOLE_SHARE * len(counts))


def _modelled_units(values: sparse.csr_array) -> Units:
    """Units under which each gene's low values are one molecule, as often as Poisson sampling implies by its zeros."""
    cell_count, gene_count = values.shape
    by_gene = values.T.tocsr()
    detection = np.diff(by_gene.indptr) / (cell_count + 1)
    is_rare = detection < RARE_DETECTION
    is_always_seen = np.diff(by_gene.indptr) > USUAL_DETECTION * cell_count
    # Of a gene's non-zero counts, λ/(exp(λ) − 1) are ones. The middle of those is at half that level.
    rates = -np.log1p(-np.maximum(detection, 1 / (cell_count + 1)))
    levels = rates / np.expm1(rates) / 2

    genes = np.ones(gene_count)
    for _ in range(ALTERNATIONS):
        cells = multiples.row_quantiles(_per_column_unit(values, np.where(is_rare, genes, np.nan)), 0.5)
        cells = np.where(np.isnan(cells), multiples.row_minima(_per_column_unit(values, genes)), cells)
        low_values = multiples.row_quantiles(_per_column_unit(by_gene, cells), levels)
        genes = _usual_within(np.where(is_always_seen, np.nan, low_values), low_values)
    units = Units(_usual_where_unknown(cells), genes)

    rare_counts = (values.data / units.of_entries(values))[is_rare[values.indices]]
    if np.count_nonzero(rare_counts > BURST) > MOST_BURSTS * len(rare_counts):
        return _units_of_reads(values, units.cells)
    return units


def _units_of_reads(values: sparse.csr_array, molecule_units: np.ndarray) -> Units:
    """Amplified reads come in bursts, so zeros say little of their unit. A cell's low values are taken as one read."""
    low_values = multiples.row_quantiles(values, READ_QUANTILE)
    return Units(np.fmax(low_values, molecule_units / MOST_READS_PER_MOLECULE), np.ones(values.shape[1]))


def _per_column_unit(matrix: sparse.csr_array, units: np.ndarray) -> sparse.csr_array:
    """Each column divided by its unit. A column whose unit is 0 or NaN is emptied."""
    reciprocals = np.divide(1, units, out=np.zeros(len(units), np.float32), where=units > 0)
    divided = with_values(matrix, matrix.data * reciprocals[matrix.indices]).copy()
    divided.eliminate_zeros()
    return divided


def _mostly_found(matrix: sparse.csr_array, units: np.ndarray, share: float = multiples.MOSTLY) -> bool:
    """Whether this share of the entries lie in rows that have a unit."""
    return bool(matrix.nnz and np.average(np.isfinite(units), weights=np.diff(matrix.indptr)) >= share)


def _usual_within(units: np.ndarray, low_values: np.ndarray) -> np.ndarray:
    """Genes' units, with the usual one where unknown. None is above its gene's low value, unless that is a stray."""
    units = _usual_where_unknown(units)
    return np.maximum(np.fmin(units, low_values), LEAST_RELATIVE_UNIT * np.median(units))


def _usual_where_unknown(units: np.ndarray) -> np.ndarray:
    is_known = np.isfinite(units)
    return np.where(is_known, units, np.median(units[is_known]) if is_known.any() else 1)
