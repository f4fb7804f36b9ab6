"""Find the columns of a plain table that are no samples, and refuse them all at once with the flags that settle it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill.data.symmetry import as_symmetric_map, spelled_as_rows
from genefill.io.orientation import look_like_genes
from genefill.io.read_options import as_typed, places_matching
from genefill.support.display import MOST_LISTED, listed
from genefill.support.errors import Refusal

_STATISTICS = {
    "p-values": r".*\b([pq] ?val(ue)?s?|p ?adj(ust(ed)?)?|adj(usted)? p|fdr|bonferroni|log ?(10)? [pq]|e ?value)\b.*",
    "fold changes": r".*\b(log ?2? ?(fc|fold ?(change)?)|fold ?change|lfc)\b.*",
    "scores": r".*\bz?scores?\b.*|(test|[tfz]) stat(istic)?|statistic|probability|10lgp",
    "lengths": r"((gene|transcript|sequence|seq|protein|eff|effective|exon|cds) )?length( (bp|aa|nt))?|aas",
    "means": r".*\b(mean|average|avg|ave ?expr|basemean|log ?cpm)\b.*|median|.* median",
    "spreads": r".*\b(lfc ?se|std ?(dev|err(or)?)|stdev|standard (deviation|error)|variance)\b.*",
    "totals": r"(grand |row )?(totals?|sum)( (counts?|reads|intensity))?",
    "descriptions": r"(entrez|ncbi).*|(gene|tax|taxon) ?id|chrom(osome)?|chr|strand|position|gc (content|percent)"
    r"|mol(ecular)? weight.*|mw k?da|calc pi|(sequence )?coverage|((unique|razor|n|number of) )*(peptides|psms)( \w+)?"
    r"|unique|n (proteotypic )?sequences|m z|retention time.*|rt min",
}
"""Headings that no sample has, by what they head. They are matched as words in lower case, without punctuation."""

_heads_a_statistic = re.compile("|".join(_STATISTICS.values())).fullmatch

_is_short_statistic = re.compile(
    r"[tbfzpqn]|se|sem|sd|std|cv|var|fc|pep|stat|rank|mw|pi|min|max|start|end|stop|ratio|difference"
).fullmatch
"""A gene or a sample may be called so too. Such a column is a statistic only if it follows one, or its values agree."""

_SUMMARIES = {"sd": "std", "std": "std", "var": "var", "min": "min", "max": "max"}
"""What such a heading promises of each row's other values, by the name of pandas's method."""

_SUMMARY_TOLERANCE = 0.02
"""A summary may be off by this share of the spread within its row, which allows for rounding."""

_FEWEST_TO_SUMMARISE = (10, 4)
"""With fewer rows or other columns than these, a column with no telling heading may be their sum by chance."""

_RARE_SHARE = 0.25
"""Values between 0 and 1 mark a column out only if less than this share of the others are so too."""

_LOW_QUANTILE = 0.25
"""A column whose median is below this quantile of every sample counts something else, such as peptides."""

_COMPARED_ROWS = 200
"""A summary is compared in this many rows, so that a long table takes no longer."""

MOST_COLUMNS_BESIDE_A_MAP = 5
"""A table with more extra columns than this may be a screen with a larger library, and not a map with annotations."""

_MOST_HOLE_WORDS = 3
"""A column with more different words than this is taken for notes, and not for numbers with words for their holes."""

_MOST_FLAGS = 3
"""Where it would take more flags than this to name the stray columns, a pattern for the others is advised."""


class Words(NamedTuple):
    """The cells of one column that are neither numbers nor holes, each once, and the label of the first one's row."""

    distinct: list[str]
    row: object


def refuse_strays(frame: pd.DataFrame, name: str, words: Mapping[int, Words], beside: Sequence[str] | None) -> None:
    """Columns are known by their positions in the frame.

    Args:
        words: The columns that have words among their numbers. The frame has NaN for those.
        beside: The headings of the columns that aren't in the frame. None says that the frame's are all samples.
    """
    headings = [str(heading) for heading in frame.columns]
    strays: dict[int, str] = {}
    if beside is not None and not isinstance(frame.columns, pd.RangeIndex):
        strays = {place: "notes" for place, found in words.items() if len(found.distinct) > _MOST_HOLE_WORDS}
        if len(strays) > len(headings) / 2:
            strays = {}
        strays |= _statistics(frame)
        strays = _beside_a_map(frame, has_others=bool(strays)) | strays
    words = {place: found for place, found in words.items() if place not in strays}

    faults = []
    flags = []
    if words:
        place, first = next(iter(words.items()))
        column = str(place + 1) if isinstance(frame.columns, pd.RangeIndex) else headings[place]
        hole_words = list(dict.fromkeys(word for found in words.values() for word in found.distinct))
        fault = f"row {first.row!r}, column {column!r}: {first.distinct[0]!r} is not a finite number"
        if len(words) > 1 or len(hole_words) > 1:
            columns = listed(repr(headings[place]) for place in words)
            fault += f" (the columns {columns} have the words {listed(map(repr, hole_words))})"
        faults.append(fault)
        if len(hole_words) > MOST_LISTED:
            raise Refusal(f"{name}, {fault}; correct those cells, or pick other columns with --columns PATTERN")
        flags += [as_typed("--missing", word) for word in hole_words]
    if strays:
        faults.append(f"these columns don't look like samples: {_by_cause(strays, headings)}")
        flags += _flags_that_set_aside(strays, headings, beside or ())
    if faults:
        raise Refusal(f"{name}, {'; and '.join(faults)}; {_advice(flags, bool(words), bool(strays))}")


def _advice(flags: list[str], has_words: bool, has_strays: bool) -> str:
    typed = " ".join(flags)
    if not has_strays:
        return f"if such words mark holes, say {typed} (dataset.missing)"
    options = "dataset.annotation_columns, dataset.columns"
    purpose = "to keep those columns out of the fit"
    if has_words:
        options += ", dataset.missing"
        purpose += " and take the words for holes"
    return f"{purpose}, say {typed} ({options}); to fit them too, say --columns '*'"


def _by_cause(strays: Mapping[int, str], headings: list[str]) -> str:
    names: dict[str, list[str]] = {}
    for place in sorted(strays):
        names.setdefault(strays[place], []).append(repr(headings[place]))
    return ", ".join(f"{', '.join(some)} ({cause})" for cause, some in names.items())


def _flags_that_set_aside(strays: Mapping[int, str], headings: list[str], beside: Iterable[str]) -> list[str]:
    if len(strays) > _MOST_FLAGS:
        places = [place for place in range(len(headings)) if place not in strays]
        samples = [headings[place] for place in places]
        start = _shared_start(samples)
        end = _shared_start([sample[::-1] for sample in samples])[::-1]
        for shared, pattern in ((start, f"{start}*"), (end, f"*{end}")):
            is_plain = re.fullmatch(r"( ?[\w.:/-])+ ?", shared)
            if is_plain and places_matching(pattern, [*headings, *beside]) == places:
                return [as_typed("--columns", pattern)]
    return list(dict.fromkeys(as_typed("--annotation-column", headings[place]) for place in sorted(strays)))


def _shared_start(headings: list[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*headings, strict=False))
    return "".join(letters[0] for letters in shared)


def _as_words(heading: object) -> str:
    return " ".join(re.findall(r"[^\W_]+", str(heading).lower()))


def statistic_headed(heading: object) -> str | None:
    """What a column holds, if its heading is plainly that of a statistic or a description."""
    parted_at_capitals = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(heading))
    for words in map(_as_words, dict.fromkeys([heading, parted_at_capitals])):
        if _heads_a_statistic(words):
            return next(kind for kind, pattern in _STATISTICS.items() if re.fullmatch(pattern, words))
    return None


def _statistics(frame: pd.DataFrame) -> dict[int, str]:
    """A table of nothing but scores or fold changes is a clean one, so the commonest kind may be the samples'."""
    kinds = [statistic_headed(heading) for heading in frame.columns]
    counts = Counter(kinds)
    usual = max(counts, key=lambda kind: (counts[kind], kind != "p-values"))
    if counts[None] > 1 and counts[usual] <= 2 * counts[None]:
        usual = None
    strays = {place: kind for place, kind in enumerate(kinds) if kind not in (None, usual)}

    top = frame.iloc[:_COMPARED_ROWS]
    samples = top.iloc[:, [place for place in range(len(kinds)) if place not in strays]]
    for place, kind in list(strays.items()):
        if kind == "totals" and _is_no_total(top.iloc[:, place], samples):
            del strays[place]

    for place, heading in enumerate(map(_as_words, frame.columns)):
        if not _is_short_statistic(heading):
            continue
        others = top.iloc[:, [other for other in range(len(kinds)) if other != place and other not in strays]]
        follows_a_statistic = place - 1 in strays and _is_unlike_the_next(frame.columns, place)
        if follows_a_statistic or _holds_what_it_says(heading, top.iloc[:, place], others):
            strays[place] = "statistics"

    *other_places, last = [place for place in range(len(kinds)) if place not in strays] or [0]
    others = top.iloc[:, other_places]
    is_large = all(size >= fewest for size, fewest in zip(others.shape, _FEWEST_TO_SUMMARISE, strict=True))
    for summary, kind in (("mean", "means"), ("sum", "totals")):
        if is_large and _sums_up(top.iloc[:, last], others, summary):
            strays[last] = kind
    return {place: kind for place, kind in strays.items() if frame.columns[place] not in frame.index}


def _is_no_total(column: pd.Series, samples: pd.DataFrame) -> bool:
    """A sum of amounts is the largest in its row. A sample called Total, as beside a cell's fractions, need not be."""
    if samples.empty or (samples < 0).any(axis=None):
        return False
    is_exceeded = column.to_numpy(float) < samples.max(axis=1).to_numpy(float)
    is_of_their_size = column.median() >= samples.quantile(_LOW_QUANTILE).min()
    return bool(is_exceeded.mean() > _RARE_SHARE and is_of_their_size)


def _holds_what_it_says(heading: str, column: pd.Series, others: pd.DataFrame) -> bool:
    """Whether the values bear out a heading that could also be a gene's or a sample's."""
    if heading in _SUMMARIES:
        return _sums_up(column, others, _SUMMARIES[heading])
    if heading == "stat":
        return column.name == "stat"  # As DESeq2 spells it. The genes have capitals.
    values = column.dropna()
    if len(values) < _FEWEST_TO_SUMMARISE[0] or others.empty:
        return False
    if heading == "rank":
        return sorted(values) == list(range(1, len(values) + 1))
    if heading in ("p", "q", "pep"):
        are_probabilities = (others.min() >= 0) & (others.max() <= 1)
        return bool(values.min() > 0 and values.max() <= 1 and are_probabilities.mean() < _RARE_SHARE)
    return False


def _is_unlike_the_next(headings: pd.Index, place: int) -> bool:
    """Whether a letter is no part of a run of samples such as B, C, D."""
    return not any(re.fullmatch("[A-Z]", str(heading)) for heading in headings[place + 1 : place + 2])


def _sums_up(column: pd.Series, others: pd.DataFrame, summary: str) -> bool:
    if others.shape[1] < 2:
        return False
    spread = others.std(axis=1).to_numpy()
    with np.errstate(invalid="ignore"):  # R's NA is a NaN that signals.
        errors = np.abs(column.to_numpy(float) - getattr(others, summary)(axis=1).to_numpy(float))
    compared = ~np.isnan(errors) & (spread > 0)
    return bool(compared.sum() > len(column) / 2 and (errors <= _SUMMARY_TOLERANCE * spread)[compared].all())


def _beside_a_map(frame: pd.DataFrame, has_others: bool) -> dict[int, str]:
    """The columns that keep a symmetric map from being recognised. `has_others` if some are strays in any case."""
    extra = frame.shape[1] - len(frame)
    if extra <= 0 or isinstance(frame.index, pd.RangeIndex):
        return {}
    columns = spelled_as_rows(frame.columns, frame.index)
    is_gene = columns.isin(frame.index)
    if is_gene.sum() != len(frame):
        return {}
    are_no_genes = look_like_genes(frame.index) and not look_like_genes(columns[~is_gene])
    if extra > MOST_COLUMNS_BESIDE_A_MAP and not are_no_genes and not has_others:
        return {}
    if as_symmetric_map(frame.to_numpy(float)[:, is_gene], frame.index, columns[is_gene]) is None:
        return {}
    return dict.fromkeys(np.flatnonzero(~is_gene).tolist(), "beside a symmetric map")
