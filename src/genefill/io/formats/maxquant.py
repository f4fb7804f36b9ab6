"""MaxQuant's proteinGroups.txt, peptides.txt and tables of modified sites."""

from genefill.io.formats.quantities import Layout, WideFormat
from genefill.io.formats.tool_header import MULTIPLICITY, ToolHeader

PROTEIN_LABELS = ("protein ids", "majority protein ids")

_SAMPLE = f"(?!.*{MULTIPLICITY}).+"
"""An experiment's name. A site's total has no multiplicity after it."""

_SUMMARIES = rf"(lfq intensity|intensity|ibaq)({MULTIPLICITY}\d)?|ibaq peptides"


def _has_signature(header: ToolHeader) -> bool:
    if header.places(r"lfq intensity .+|reporter intensity corrected \d+.*"):
        return True
    if not header.has(*PROTEIN_LABELS, "leading razor protein", "positions within proteins"):
        return False
    return any(_families(header)) or header.has("razor unique peptides", "mol weight kda")


def _families(header: ToolHeader) -> list[list[int]]:
    """Reporter channels that name no experiment are totals where others do, so they come after those."""
    patterns = [f"lfq intensity {_SAMPLE}"]
    for reporter in (r"reporter intensity corrected \d+", r"reporter intensity \d+"):
        # Sites may have their reporters only by multiplicity. The peptides with one modification are then taken.
        patterns += [f"{reporter} {_SAMPLE}", f"{reporter} .+{MULTIPLICITY}1", reporter, f"{reporter}{MULTIPLICITY}1"]
    for quantity in ("intensity", "ibaq"):
        if _is_silac(header):
            patterns.append(f"{quantity} [lmh] {_SAMPLE}")
        patterns.append(f"{quantity} {_SAMPLE}")
    return [header.places(pattern) for pattern in patterns]


def _is_silac(header: ToolHeader) -> bool:
    """SILAC has a column for each label in each experiment, beside totals by label and totals by experiment."""
    return header.has("intensity l") and header.has("intensity h")


def _layout(header: ToolHeader) -> Layout:
    families = _families(header)
    summaries = header.places(_SUMMARIES)
    if header.has("positions within proteins"):
        return Layout("MaxQuant's modified sites", ("sequence window", "protein", "proteins"), families, summaries)
    if header.has("sequence") and not header.has(*PROTEIN_LABELS):
        return Layout("MaxQuant's peptides", ("sequence",), families, summaries)
    return Layout("MaxQuant's protein groups", (*PROTEIN_LABELS, "gene names"), families, summaries)


MAXQUANT = WideFormat(_has_signature, _layout)
