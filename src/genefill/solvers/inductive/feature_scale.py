"""The working scale of training samples, as far as it holds for any other sample."""

from dataclasses import replace

import numpy as np

from genefill.numerics.scale import Scale, WorkingScale
from genefill.numerics.scale.bounds import Bounds
from genefill.numerics.scale.transforms import Linear, PartlyLog
from genefill.numerics.scale.units import column_units


def feature_scale(values: np.ndarray, scale: Scale) -> WorkingScale:
    """`WorkingScale.of` may treat single rows apart. Here those are samples, so only what it finds of columns stays."""
    working = WorkingScale.of(values, symmetric=False, scale=scale)
    transform = working.transform
    if isinstance(transform, PartlyLog) and len(transform.logged) > 1:
        transform = Linear()
    units = working.units
    if units.converted.rows.any() or transform is not working.transform:
        units = column_units(transform.forward(working.without_outliers(values)))
    bounds = Bounds(working.bounds.lowest.min(axis=0), working.bounds.highest.max(axis=0))
    return replace(working, transform=transform, units=units, bounds=bounds)
