"""The priors and truths that come with the yeast datasets. Each knows the genes by all of SGD's names for them."""

from functools import lru_cache
from pathlib import Path

from genefill.data.labels import Aliases
from genefill.data.priors import Annotations, Prior
from genefill.datasets.downloads import fetch
from genefill.io import links, ontology
from genefill.io.complexes import read_complexes

E_MAP_PAPERS = (16269340, 17314980, 19269370, 20526336)
"""The PubMed ids of the four yeast maps. An annotation that cites one may have been read off its scores."""


def ppi() -> Prior:
    """BioGRID's physical interactions."""
    return _with_aliases(links.read_network(fetch("priors/biogrid_yeast_physical_unweighted.txt")))


def go() -> Prior:
    """Each gene's GO terms, as SGD lists them."""
    return _with_aliases(_go_annotations())


def go_with_ancestors() -> Prior:
    """Each gene's GO terms and all the terms above them, which a test of enrichment needs."""
    return _with_aliases(ontology.propagated(_go_annotations(), fetch("priors/gene_ontology.1_2.obo.gz")))


def complexes() -> Prior:
    """CYC2008's protein complexes."""
    return _with_aliases(read_complexes(fetch("priors/CYC2008_complex.tab.txt")))


def lee_binding() -> Prior:
    """The targets of each transcription factor, from Lee et al., 2002."""
    return _with_aliases(links.read_binding(fetch("priors/yeastHighQuality.sif")))


def _go_annotations() -> Annotations:
    return ontology.read_gaf(fetch("priors/gene_association.sgd.gz"), E_MAP_PAPERS)


def _with_aliases(prior: Prior) -> Prior:
    return links.with_aliases(prior, _read_aliases(fetch("priors/SGD_features.tab")))


@lru_cache(maxsize=1)
def _read_aliases(path: Path) -> Aliases:
    return links.read_aliases(path)
