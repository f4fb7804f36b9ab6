"""The priors and truths that come with the yeast datasets."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from genefill.data.labels import Aliases
from genefill.data.priors import Annotations, Prior
from genefill.datasets.downloads import fetch
from genefill.io import links, ontology
from genefill.io.opening import lines_of

E_MAP_PAPERS = (16269340, 17314980, 19269370, 20526336)
"""The PubMed ids of the four yeast maps. An annotation that cites one may have been read off its scores."""


def _named(read: Callable[[], Prior]) -> Callable[[], Prior]:
    return lambda: links.with_aliases(read(), _aliases(fetch("priors/SGD_features.tab")))


@lru_cache(maxsize=1)
def _aliases(path: Path) -> Aliases:
    return links.read_aliases(path)


def _gaf() -> Annotations:
    return ontology.read_gaf(fetch("priors/gene_association.sgd.gz"), E_MAP_PAPERS)


def _complexes() -> Annotations:
    _, *rows = (line.split("\t") for line in lines_of(fetch("priors/CYC2008_complex.tab.txt")) if line.strip())
    return Annotations.of([row[0] for row in rows], [row[2].strip() for row in rows])


ppi = _named(lambda: links.read_network(fetch("priors/biogrid_yeast_physical_unweighted.txt")))
go = _named(_gaf)
go_with_ancestors = _named(lambda: ontology.propagated(_gaf(), fetch("priors/gene_ontology.1_2.obo.gz")))
complexes = _named(_complexes)
lee_binding = _named(lambda: links.read_binding(fetch("priors/yeastHighQuality.sif")))
