"""FragPipe's combined tables of proteins, peptides and sites, and the reports of its TMT-Integrator."""

import re

from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import ToolHeader

_LABELS = ("index", "modified sequence", "peptide sequence", "protein", "protein id")

_SUMMARIES = r"(combined( \w+)?|total|unique|razor) intensity"

_TMT_ANNOTATIONS = "index|number ?psm|max ?pep ?prob|reference ?intensity|start|end|spectrum ?number"

_qualified = re.compile(r"(.+) (maxlfq|razor|unique|total) intensity").fullmatch


def _has_signature(header: ToolHeader) -> bool:
    if header.places(".+ maxlfq intensity"):
        return True
    names_proteins = header.has("protein", "protein id") and header.has("entry name", "protein probability")
    return names_proteins and bool(header.places(".+ (intensity|spectral count)"))


def _plain_intensities(header: ToolHeader) -> list[int]:
    """Tells "A Total Intensity", a further quantity of the sample A, from the intensity of a sample "A total"."""

    def is_further_quantity(words: str) -> bool:
        parts = _qualified(words)
        if parts is None:
            return False
        sample, qualifier = parts.groups()
        return qualifier == "maxlfq" or header.has(f"{sample} intensity", f"{sample} razor intensity")

    places = header.places("(?!.* maxlfq ).+ intensity")
    return [place for place in places if not is_further_quantity(header.words[place])]


def _columns_after(header: ToolHeader, heading: str) -> list[int]:
    place = header.place_of([heading])
    if place is None:
        return []
    return header.samples_among(range(place + 1, len(header.names)))


def _layout(header: ToolHeader) -> Layout:
    families = [
        header.places(".+ maxlfq intensity"),
        header.places(".+ maxlfq razor intensity"),
        _plain_intensities(header),
        header.places("(?!.* maxlfq ).+ razor intensity"),
    ]
    if header.has("razor intensity"):
        # One experiment's protein.tsv ends with its TMT channels, if it has any.
        families.append(_columns_after(header, "indistinguishable proteins"))
    return Layout("a FragPipe table", _LABELS, families, header.places(_SUMMARIES))


def _has_tmt_signature(header: ToolHeader) -> bool:
    return header.has("referenceintensity") and header.has("index", "numberpsm", "maxpepprob")


def _tmt_layout(header: ToolHeader) -> Layout:
    """The samples follow the reference's intensity. Some versions end with the reference of each plex."""
    samples = _columns_after(header, "referenceintensity")
    annotations = header.places(_TMT_ANNOTATIONS)
    was_reordered = header.place_of(["index"]) not in (0, 1) or not set(samples).isdisjoint(annotations)
    if was_reordered:
        samples = header.samples_among(range(len(header.names)))
    references = header.places("ref ?d? ?int .+")
    return Layout("a TMT-Integrator report", ("index",), [samples], annotations + references, may_be_logs=True)


FRAGPIPE = WideFormat(_has_signature, _layout)
TMT_INTEGRATOR = WideFormat(_has_tmt_signature, _tmt_layout)
