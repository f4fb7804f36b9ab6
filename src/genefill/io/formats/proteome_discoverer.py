"""Proteome Discoverer's exported proteins and peptide groups."""

from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import ToolHeader

_LABELS = ("accession", "annotated sequence", "sequence", "master protein accessions")

_SAMPLE = r"(f\d+|1[1-3]\d[nc]?)( .*)?"
"""A sample's heading goes on with the number of its file, as F1, or else with its reporter's mass, as 127N."""

_FAMILIES = (
    f"abundances normalized {_SAMPLE}",
    f"abundance {_SAMPLE}",
    f"abundances scaled {_SAMPLE}",
    f"area {_SAMPLE}",
    "abundances grouped (?!cv |count |standard error ).+",
)
"""Ratios and counts are never taken. The groups' means are, only if the samples weren't exported."""


def _has_signature(header: ToolHeader) -> bool:
    if header.places("abundances (normalized|scaled|grouped) .+"):
        return True
    return header.has(*_LABELS) and any(map(header.places, _FAMILIES))


def _layout(header: ToolHeader) -> Layout:
    return Layout("a Proteome Discoverer export", _LABELS, [header.places(family) for family in _FAMILIES])


PROTEOME_DISCOVERER = WideFormat(_has_signature, _layout)
