"""The working scale: the one on which a matrix is modelled and judged, as an expert would choose it."""

from genefill.numerics.scale.working import Scale, WorkingScale

__all__ = ["Scale", "WorkingScale"]
