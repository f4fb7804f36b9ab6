"""A solver from outside the package, which a test steers through files in the working folder.

With `fail-SEED` the run of that seed raises. With `hang-SEED` it creates `hanging`, and waits until `hang-SEED` is
removed. With `worse` every estimate is off by one.
"""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import genefill


@dataclass(frozen=True)
class Toy:
    """Each column's mean, plus `offset`."""

    offset: float = 0.0

    kinds = ("interactions",)
    outputs = ("estimate",)

    def fit(self, problem):
        if Path(f"fail-{problem.seed}").exists():
            raise RuntimeError("planted failure")
        while Path(f"hang-{problem.seed}").exists():
            Path("hanging").touch()
            time.sleep(0.05)
        means = np.nanmean(problem.values, axis=0) + self.offset
        if Path("worse").exists():
            means += 1
        return genefill.Fit(estimate=np.broadcast_to(means, problem.shape))
