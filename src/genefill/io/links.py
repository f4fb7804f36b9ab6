"""Links between genes: edge lists, SIF, STRING's files, adjacency and p-value tables, and aliases."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.labels import Aliases, aliases_of
from genefill.data.priors import BINDING, Annotations, Network, Prior
from genefill.io.cells import is_value
from genefill.io.grid import read_grid
from genefill.io.ontology import is_gaf, read_gaf
from genefill.io.records import (
    numbers_in,
    numeric_columns,
    path_of,
    read_records,
    records_of,
    with_ends_first,
)
from genefill.io.sheet import lines_of, open_sheet, suffix_of
from genefill.support.errors import Refusal, unknown

STRING_THRESHOLD = 400
"""STRING's own default, "medium confidence"."""
BINDING_THRESHOLD = 0.001
_TAXON = re.compile(r"^\d+\.(?=[A-Za-z])")
_NO_WEIGHT = re.compile(r"pmid|pubmed.*|(.*[\W_])?id", re.I)
_P_VALUE = re.compile(r"(adj\w*\W*)?[pq]([ _.-]?val(ue)?s?|adj)?|fdr", re.I)


@dataclass(frozen=True)
class Links:
    """Where links come from. A path or a DataFrame alone stands for this with the defaults.

    Args:
        weight: The column of weights, if several could be. "none" counts every link as 1.
        threshold: The least weight to keep; for binding data, the greatest p-value.
        relation: Which rows of a SIF file to read. ``None`` is all for a network, and "pd" for binding.
    """

    path: Any
    weight: str | None = None
    threshold: float | None = None
    relation: str | None = None

    @classmethod
    def of(cls, source: Any) -> "Links":
        if not isinstance(source, Mapping):
            return source if isinstance(source, cls) else cls(source)
        for key in {*source, "path"} - ({*source} & {*cls.__annotations__}):
            raise (unknown("setting", key, cls.__annotations__) if key in source else Refusal("links need a `path`"))
        return cls(**source)

    def edges(self, relation: str | None = None) -> pd.DataFrame:
        """Columns for the source, the target and any weight, which is named as in the file."""
        if isinstance(self.path, pd.DataFrame):
            if all(dtype.kind in "biuf" for dtype in self.path.dtypes) and self.path.index.dtype.kind not in "iu":
                return _stacked(self.path)
            return self._listed(*records_of(self.path))
        path = path_of(self.path)
        if suffix_of(path) == ".sif":
            return _sif(path, self.relation, relation)
        sheet = open_sheet(path)
        rows = [row for row in sheet.head if len(row) > 2 and row[0] and any(row[1:])][-10:]
        numbered = all(row[0].isdigit() and len(row) <= 4 for row in rows[1:])  # an edge list of numeric ids
        if not numbered and all(is_value(cell) or not cell for row in rows[1:] for cell in row[1:]):
            return _stacked(read_grid(sheet).frame)
        return self._listed(read_records(sheet), str(path))

    def _listed(self, records: pd.DataFrame, name: str) -> pd.DataFrame:
        records = with_ends_first(records)
        first = [*records[:1].iloc[:, :2].to_numpy().flat]
        if _is_reversed(first) or _is_reversed(first[::-1]):  # a header above labels alone
            records = records[1:].set_axis([*first, *records.columns[2:]], axis=1)
        if _is_reversed([*map(str, records.columns[:2])]):
            records = records.iloc[:, [1, 0, *range(2, records.shape[1])]]
        candidates = [column for column in numeric_columns(records) if not _NO_WEIGHT.fullmatch(str(column))]
        numbered = {f"column {c + 1}" if isinstance(c, int) else c: c for c in candidates}
        weight = self.weight or ("combined_score" if "combined_score" in numbered else None)
        if weight is None and len(numbered) > 1:
            choice = "{path: FILE, weight: NAME}, or --weight NAME"
            raise Refusal(f"{name} could be weighted by {', '.join(numbered)}; choose one or none with {choice}")
        if weight not in (None, "none", *numbered):
            raise unknown("weight column", weight, numbered)
        ends = {end: _without_taxon(records.iloc[:, place]) for place, end in enumerate(("source", "target"))}
        edges = pd.DataFrame(ends)
        if numbered and weight != "none":
            weight = weight or next(iter(numbered))
            edges[f"{weight} "] = numbers_in(records, numbered[weight], name)
        return edges[(edges.source != "") & (edges.target != "")].dropna().rename(columns=_name_of_weight)


def _is_reversed(headings: list[str]) -> bool:
    return bool(re.fullmatch(r"(target.*|gene|to)\t(tf|.*factor|regulator|source|from)", "\t".join(headings), re.I))


def _name_of_weight(column: str) -> str:
    return column if column in ("source", "target") else column.strip().lower().replace("source", "weight")


def _without_taxon(labels: pd.Series) -> np.ndarray:
    codes, names = pd.factorize(labels)
    return np.array([_TAXON.sub("", name.strip()) for name in names], object)[codes]


def _stacked(table: pd.DataFrame) -> pd.DataFrame:
    """A column's label is the source, and a row's the target."""
    rows, columns = np.nonzero(table.notna().to_numpy())
    cells = table.to_numpy(float)[rows, columns]
    return pd.DataFrame({"source": table.columns[columns], "target": table.index[rows], "cell": cells})


def _sif(path: Path, asked: str | None, preferred: str | None) -> pd.DataFrame:
    rows = [[cell.strip() for cell in line.split("\t" if "\t" in line else None)] for line in lines_of(path)]
    edges = pd.DataFrame([(*row[:2], target) for row in rows for target in row[2:] if target], columns=[0, 1, 2])
    relations = set(edges[1])
    relation = asked or (preferred if preferred in relations else None)
    if asked and asked not in relations:
        raise unknown("relation", asked, relations)
    edges = edges[edges[1] == relation] if relation else edges
    return pd.DataFrame({"source": edges[0], "target": edges[2]})


def read_network(source: Any) -> Prior:
    links = Links.of(source)
    if isinstance(links.path, Prior):
        return links.path
    if not isinstance(links.path, pd.DataFrame) and is_gaf(path_of(links.path)):
        return read_gaf(path_of(links.path))
    edges = links.edges()
    weights, name = (edges.iloc[:, 2], edges.columns[2]) if edges.shape[1] > 2 else (pd.Series(1.0, edges.index), "")
    if _P_VALUE.fullmatch(name):
        raise Refusal(f"the network's column {name} is no weight; keep the links you trust, and set weight to none")
    if links.threshold is None and (weights < 0).any():
        raise Refusal("the network has negative weights; give a threshold of 0 to keep the positive ones")
    on_strings_scale = STRING_THRESHOLD / (1 if weights.max() > 1 else 1000)
    least = on_strings_scale * (name == "combined_score") if links.threshold is None else links.threshold
    kept = (weights >= least) & (weights > 0)
    if not kept.any():
        raise Refusal(f"the network has no link{f' of weight {least:g} or more' * bool(least)}")
    return Network.of(edges.source[kept].astype(str), edges.target[kept].astype(str), weights[kept].to_numpy())


def read_binding(source: Any) -> Annotations:
    """From factor → target pairs, or from a table of p-values with a row per gene and a column per factor."""
    links = Links.of(source)
    if isinstance(links.path, Annotations):
        return links.path
    edges = links.edges("pd")
    if edges.shape[1] > 2:
        values, name = edges.iloc[:, 2], edges.columns[2]
        graded = values.between(0, 1).all() and not values.isin([0, 1]).all()
        if _P_VALUE.fullmatch(name) or links.threshold is not None or (graded and name == "cell"):
            edges = edges[values <= (BINDING_THRESHOLD if links.threshold is None else links.threshold)]
        elif graded and name.startswith("column "):
            raise Refusal("the binding data has numbers with no header; give a threshold if they are p-values")
        else:
            edges = edges[values > 0]
    if edges.empty:
        raise Refusal("the binding data has no bound gene")
    return Annotations.of(edges.target.astype(str), edges.source.astype(str))


def read_gold(source: Any) -> pd.DataFrame:
    """True regulator → target edges. Pairs marked 0 aren't."""
    edges = Links.of(source).edges()
    return (edges[edges.iloc[:, 2] != 0] if edges.shape[1] > 2 else edges)[["source", "target"]]


def read_aliases(source: Any) -> Aliases:
    """A gene and its other names on each row, as in STRING's aliases and info files, or in SGD_features.tab."""
    if not isinstance(source, pd.DataFrame) and re.match(r"S\d{9}\t", next(lines_of(path_of(source)), "")):
        rows = [row for line in lines_of(path_of(source)) if len(row := line.split("\t")) > 5 and row[3]]
        others = [(row[3], name) for row in rows for name in row[5].split("|")]
        return aliases_of([(row[3], name) for row in rows for name in (row[0], row[4])], others)
    records, _ = records_of(source)
    genes = _without_taxon(records.iloc[:, 0])
    from_string = (genes != records.iloc[:, 0]).any()  # its further columns are sources and descriptions
    columns = [records.iloc[:, place] for place in range(1, 2 if from_string else records.shape[1])]
    return aliases_of(
        *([(g, name.strip()) for g, cell in zip(genes, c, strict=True) for name in cell.split("|")] for c in columns)
    )


def read_priors(networks: Any, binding: Any, aliases: Any) -> dict[str, Prior]:
    """`networks` is one source, a list of them (each named after its file), or a mapping from names."""
    if not isinstance(networks, Mapping) or "path" in networks:
        sources = networks if isinstance(networks, list | tuple) else [] if networks is None else [networks]
        networks = {}
        for number, source in enumerate(sources, 1):
            path = Links.of(source).path
            name = Path(path).name.partition(".")[0] if isinstance(path, str | Path) else "network"
            networks[f"{name}{number}" if name in (*networks, BINDING, "") else name] = source
    if aliases is not None and not networks and binding is None:
        raise Refusal("aliases match the genes of a network to the matrix's, and no network was given")
    if BINDING in networks:
        raise Refusal(f"a network can't be named {BINDING!r}")
    priors = {str(name): read_network(source) for name, source in networks.items()}
    priors |= {} if binding is None else {BINDING: read_binding(binding)}
    return priors if aliases is None else {n: with_aliases(p, read_aliases(aliases)) for n, p in priors.items()}


def with_aliases(prior: Prior, aliases: Aliases) -> Prior:
    """A prior's own aliases, such as a GAF file's, lead on to these."""
    own = {name: aliases.get(gene, gene) for name, gene in prior.aliases.items()}
    return replace(prior, aliases={**own, **aliases})
