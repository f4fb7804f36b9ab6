"""10x Genomics' HDF5 files, as Cell Ranger writes them."""

from pathlib import Path
from typing import TYPE_CHECKING

from scipy import sparse

from genefill.data.features import FEATURE_TYPES
from genefill.io.single_cell import annotated, require_room_for_counts
from genefill.support.errors import Refusal, unknown

if TYPE_CHECKING:
    from anndata import AnnData

_BYTES_PER_ENTRY = 16
"""The memory to allow for each stored count: up to eight bytes for its value, and eight for its gene."""


def read_10x_h5(path: Path, genome: str | None) -> AnnData:
    """Files from before Cell Ranger 3 have a matrix for each genome, and `genome` picks one."""
    import h5py

    with h5py.File(path) as file:
        genomes = [name for name, group in file.items() if isinstance(group, h5py.Group) and "barcodes" in group]
        group = file[_pick_genome(path, genomes, genome)]
        require_room_for_counts(path, _BYTES_PER_ENTRY * len(group["data"]))

        # The file's compressed columns of genes × cells are the compressed rows of cells × genes.
        compressed = (group["data"][:], group["indices"][:], group["indptr"][:])
        gene_count, cell_count = group["shape"][:]
        counts = sparse.csr_matrix(compressed, (cell_count, gene_count))

        described = {}
        if "features/feature_type" in group:
            described[FEATURE_TYPES] = group["features/feature_type"].asstr()[:]
        if "features" in group:  # Cell Ranger 3 and later
            names = group["features/name"]
            identifiers = group["features/id"]
        else:
            names = group["gene_names"]
            identifiers = group["genes"]
        barcodes = group["barcodes"].asstr()[:]
        return annotated(counts, barcodes, names.asstr()[:], gene_ids=identifiers.asstr()[:], **described)


def _pick_genome(path: Path, genomes: list[str], asked: str | None) -> str:
    if not genomes:
        raise Refusal(f"{path} is not a 10x Genomics matrix; name an AnnData file .h5ad")
    if asked is None and len(genomes) > 1:
        raise Refusal(f"{path} has the genomes {', '.join(genomes)}; name one with --layer (dataset.layer)")
    if asked is not None and asked not in genomes:
        raise unknown("genome", asked, genomes)
    return asked or genomes[0]
