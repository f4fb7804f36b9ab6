"""Links between genes as priors and truths: networks, binding data and gold standards."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from genefill.data.labels import Aliases
from genefill.data.priors import BINDING, Annotations, Network, Prior
from genefill.io.aliases import read_aliases, with_aliases
from genefill.io.archive import unzipped
from genefill.io.biogrid import is_biogrid, read_biogrid, refuse_mitab
from genefill.io.edges import (
    ADJACENCY_CELL,
    STRING_SCORE,
    UNHEADED_COLUMN,
    Edges,
    from_adjacency,
    from_edge_list,
    is_adjacency_frame,
    is_adjacency_sheet,
    is_sif,
    read_sif,
)
from genefill.io.grid import read_grid
from genefill.io.ontology import is_gaf, read_gaf
from genefill.io.opening import HEAD_ROWS, path_of, reading, suffix_of
from genefill.io.records import read_records, records_of
from genefill.io.sheet import Sheet, open_sheet
from genefill.support.errors import Refusal, unknown

STRING_THRESHOLD = 400
"""STRING's own default, "medium confidence"."""

STRING_SCALE = 1000
"""STRING's downloads give scores out of this, and its website gives them out of 1."""

BINDING_THRESHOLD = 0.001
"""The greatest p-value at which a factor binds a gene, by default. It is the customary one for ChIP-chip data."""

BINDING_RELATION = "pd"
"""A SIF file's word for a protein that binds DNA."""

_names_p_values = re.compile(r"(adj\w*\W*)?[pq]([ _.-]?val(ue)?s?|adj)?|fdr", re.I).fullmatch
"""Whether a heading is that of p-values or the like, where smaller is stronger."""


@dataclass(frozen=True)
class Links:
    """Where links come from. A path or a DataFrame alone stands for this with the defaults.

    Args:
        path: A file, a DataFrame, or a prior that is already made.
        weight: The column of weights, if several could be. "none" counts every link as 1.
        threshold: The least weight to keep; for binding data, the greatest p-value.
        relation: Which rows of a SIF file to read. ``None`` is all for a network, and "pd" for binding.
    """

    path: Any
    weight: str | None = None
    threshold: float | None = None
    relation: str | None = None

    @classmethod
    def of(cls, source: Any) -> Links:
        """From a `Links`, a mapping of its settings, or its `path` alone."""
        if isinstance(source, cls):
            return source
        if not isinstance(source, Mapping):
            return cls(source)
        settings = [field.name for field in fields(cls)]
        for key in source:
            if key not in settings:
                raise unknown("setting", key, settings)
        if "path" not in source:
            raise Refusal("links need a `path`")
        return cls(**source)

    def edges(self, default_relation: str | None = None) -> Edges:
        """Reads the edges, in whichever layout they are. No threshold is applied."""
        if isinstance(self.path, pd.DataFrame):
            return self._edges_of_frame(self.path, default_relation)
        with unzipped(path_of(self.path)) as path, reading(path, "links between genes"):
            return self._edges_of_file(path, default_relation)

    def _edges_of_frame(self, frame: pd.DataFrame, default_relation: str | None) -> Edges:
        if is_adjacency_frame(frame):
            return from_adjacency(frame)
        records, name = records_of(frame)
        header = [str(heading) for heading in records.columns]
        head = [header, *records[:HEAD_ROWS].to_numpy().tolist()]
        refuse_mitab(head, name)
        if is_biogrid(head):
            sheet = Sheet(name, head, lambda: chain([header], map(list, records.to_numpy())))
            return self._edges_of_biogrid(sheet, default_relation)
        return from_edge_list(records, name, self.weight)

    def _edges_of_file(self, path: Path, default_relation: str | None) -> Edges:
        if suffix_of(path) == ".sif":
            return read_sif(path, self.relation or default_relation)
        if is_gaf(path):
            raise Refusal(f"{path} is GO annotations, and not pairs of genes; give it as a network")
        sheet = open_sheet(path)
        refuse_mitab(sheet.head, sheet.name)
        if is_biogrid(sheet.head):
            return self._edges_of_biogrid(sheet, default_relation)
        if sheet.path is not None and sheet.separator.isspace() and is_sif(sheet.head):
            return read_sif(path, self.relation or default_relation)
        if is_adjacency_sheet(sheet.head):
            return from_adjacency(read_grid(sheet).frame)
        return from_edge_list(read_records(sheet), sheet.name, self.weight)

    def _edges_of_biogrid(self, sheet: Sheet, default_relation: str | None) -> Edges:
        if default_relation == BINDING_RELATION:
            raise Refusal(f"{sheet.name} is from BioGRID, which doesn't say what binds DNA; give it as a network")
        if self.weight not in (None, "none"):
            raise Refusal(f"{sheet.name} is from BioGRID, whose scores differ in meaning by study; give no weight")
        return read_biogrid(sheet)


def read_network(source: Any) -> Prior:
    """A network of the links that pass the threshold, or the annotations of a GAF file."""
    links = Links.of(source)
    if isinstance(links.path, Prior):
        return links.path
    if isinstance(links.path, pd.DataFrame):
        return _as_network(links)
    with unzipped(path_of(links.path)) as path:
        return read_gaf(path) if is_gaf(path) else _as_network(replace(links, path=path))


def _as_network(links: Links) -> Network:
    table, weight_name, aliases, notes = links.edges()
    if weight_name == ADJACENCY_CELL and table["source"].nunique() == 1:
        raise Refusal("the network has one column of genes and one of numbers; a link needs two genes")
    if weight_name is None:
        table = table.assign(weight=1.0)
    elif _names_p_values(weight_name):
        raise Refusal(
            f"the network's column {weight_name} is no weight; keep the links you trust, and set weight to none"
        )

    weights = table["weight"]
    threshold = links.threshold
    if threshold is None:
        threshold = _default_threshold(weights, weight_name)
    kept = table[(weights >= threshold) & (weights > 0)]
    if kept.empty:
        of_weight = f" of weight {threshold:g} or more" if threshold else ""
        raise Refusal(f"the network has no link{of_weight}")
    network = Network.of(kept["source"].astype(str), kept["target"].astype(str), kept["weight"].to_numpy())
    return replace(network, aliases=dict(aliases), notes=notes)


def _default_threshold(weights: pd.Series, weight_name: str | None) -> float:
    """STRING's own for its scores, and else none. Negative weights aren't dropped unless the user says so."""
    if (weights < 0).any():
        raise Refusal("the network has negative weights; give a threshold of 0 to keep the positive ones")
    if weight_name != STRING_SCORE:
        return 0
    if weights.max() > 1:
        return STRING_THRESHOLD
    return STRING_THRESHOLD / STRING_SCALE


def read_binding(source: Any) -> Annotations:
    """From factor → target pairs, or from a table of p-values with a row per gene and a column per factor."""
    links = Links.of(source)
    if isinstance(links.path, Annotations):
        return links.path
    table, weight_name, _, notes = links.edges(default_relation=BINDING_RELATION)
    if weight_name is not None:
        table = table[_is_bound(table["weight"], weight_name, links.threshold)]
    if table.empty:
        raise Refusal("the binding data has no bound gene")
    binding = Annotations.of(genes=table["target"].astype(str), terms=table["source"].astype(str))
    return replace(binding, notes=notes)


def _is_bound(values: pd.Series, name: str, threshold: float | None) -> pd.Series:
    """Which pairs are bound. The numbers are either p-values, or marks and strengths where 0 is unbound."""
    if threshold is not None:
        return values <= threshold
    could_be_p_values = values.between(0, 1).all() and not values.isin([0, 1]).all()
    if _names_p_values(name) or (could_be_p_values and name == ADJACENCY_CELL):
        return values <= BINDING_THRESHOLD
    if could_be_p_values and name.startswith(UNHEADED_COLUMN):
        raise Refusal("the binding data has numbers with no header; give a threshold if they are p-values")
    return values > 0


def read_gold(source: Any) -> pd.DataFrame:
    """The source and the target of each true regulatory edge. Pairs that are marked 0 are left out."""
    table, weight_name, *_ = Links.of(source).edges()
    if weight_name is not None:
        table = table[table["weight"] != 0]
    return table[["source", "target"]]


def read_priors(networks: Any, binding: Any, aliases: Any) -> dict[str, Prior]:
    """`networks` is one source, a list of them (each named after its file), or a mapping from names to sources."""
    sources = _sources_by_name(networks)
    if BINDING in sources:
        raise Refusal(f"a network can't be named {BINDING!r}")

    priors = {str(name): read_network(source) for name, source in sources.items()}
    if binding is not None:
        priors[BINDING] = read_binding(binding)
    if aliases is None:
        return priors
    return priors_with_aliases(priors, read_aliases(aliases))


def priors_with_aliases(priors: Mapping[str, Prior], aliases: Aliases) -> dict[str, Prior]:
    if not priors:
        raise Refusal("aliases match the genes of a network to the matrix's, and no network was given")
    return {name: with_aliases(prior, aliases) for name, prior in priors.items()}


def _sources_by_name(networks: Any) -> Mapping[Any, Any]:
    if networks is None:
        return {}
    # A mapping with the key "path" holds the settings of one source.
    if isinstance(networks, Mapping) and "path" not in networks:
        return networks
    if not isinstance(networks, list | tuple):
        networks = [networks]

    sources = {}
    for number, source in enumerate(networks, 1):
        path = Links.of(source).path
        name = Path(path).name.partition(".")[0] if isinstance(path, str | Path) else "network"
        if not name or name == BINDING or name in sources:
            name = f"{name}{number}"
        sources[name] = source
    return sources
