"""The solvers on a GPU, beside the same machine's CPUs. Run it as `python -m benchmarks.devices`."""

import os
from collections.abc import Iterator
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.families import COUNTS, EXPRESSION, SCREEN, Family, overrides_for, set_up
from benchmarks.harness import Row, duration, isolated, once, print_table
from genefill.solvers.base import solve

COLUMNS = ["solver", "data", "size", "GPU, first call", "GPU", "CPU", "GPU's speed-up", "estimates differ by"]

SIZES = ["usual", "×10"]

CASES = [
    ("soft_impute", SCREEN),
    ("ngmc", SCREEN),
    ("mcimpute", COUNTS),
    ("nnscb", EXPRESSION),
    ("lp_slgn", EXPRESSION),
    ("auto", SCREEN),
    ("auto", COUNTS),
    ("auto", EXPRESSION),
]


class Solved(NamedTuple):
    first_seconds: float
    warm_seconds: float
    hidden_estimates: np.ndarray


def _solve_twice(solver: str, family: Family, size: str) -> Solved:
    setup = set_up(overrides_for(family, size, solver))
    problem, holdout = setup.hidden()

    def hidden_estimates() -> np.ndarray:
        return holdout.predicted(solve(setup.solver, problem).estimate)

    first = once(hidden_estimates)
    warm = once(hidden_estimates)
    return Solved(first.seconds, warm.seconds, warm.result)


def _solve_on(platform: str, solver: str, family: Family, size: str) -> Solved:
    """JAX picks its platform once, so each gets a process of its own."""
    with patch.dict(os.environ, JAX_PLATFORMS=platform):
        return isolated(_solve_twice, solver, family, size).result


def rows() -> Iterator[Row]:
    for solver, family in CASES:
        for size in SIZES:
            gpu = _solve_on("cuda", solver, family, size)
            cpu = _solve_on("cpu", solver, family, size)
            difference = np.std(gpu.hidden_estimates - cpu.hidden_estimates) / np.std(cpu.hidden_estimates)
            shape = " × ".join(f"{side:,}" for side in family.shapes[size])
            times = map(duration, (gpu.first_seconds, gpu.warm_seconds, cpu.warm_seconds))
            speed_up = cpu.warm_seconds / gpu.warm_seconds
            yield [solver, family.name, shape, *times, f"{speed_up:.1f}×", f"{difference:.2%}"]


if __name__ == "__main__":
    print_table("devices", COLUMNS, rows())
