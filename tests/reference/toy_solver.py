"""A solver from outside the package. Files in the working folder make it fail, hang or get worse."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import genefill


@dataclass(frozen=True)
class Toy:
    offset: float = 0.0

    kinds = ("interactions",)
    outputs = ("estimate",)

    def fit(self, problem):
        if Path(f"fail-{problem.seed}").exists():
            raise RuntimeError("planted failure")
        while Path(f"hang-{problem.seed}").exists():
            Path("hanging").touch()
            time.sleep(0.05)
        means = np.nanmean(problem.values, axis=0) + self.offset + Path("worse").exists()
        return genefill.Fit(estimate=np.broadcast_to(means, problem.shape))
