"""The one loop that iterative solvers run, and the settings that JAX runs under."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
import scipy.linalg  # noqa: F401  JAX takes its LAPACK from SciPy, which must be loaded for its threads to be found.
from threadpoolctl import ThreadpoolController

from genefill.support.errors import Refusal
from genefill.support.progress import progress


class Iterated[State](NamedTuple):
    """The last state, the objective after each step, and whether the tolerance was reached."""

    state: State
    history: np.ndarray
    converged: bool


def iterate[State](
    step: Callable[[State], tuple[State, Any, Any]], state: State, *, tolerance: float, max_steps: int
) -> Iterated[State]:
    """Repeat ``state, objective, residual = step(state)`` until the residual is within the tolerance.

    The step is jitted and this loop is not, so it shows progress, stops on Ctrl-C, and compiles nothing
    that depends on `max_steps`. A step that takes less than 0.1 ms or so should hold several updates.
    """
    history = []
    for _ in progress(range(max_steps), "fitting"):
        state, objective, residual = step(state)
        history.append(float(objective))
        if not math.isfinite(history[-1]):
            raise Refusal(f"the fit diverged: its objective is {history[-1]} at step {len(history)}")
        if float(residual) <= tolerance:
            return Iterated(state, np.array(history), converged=True)
    return Iterated(state, np.array(history), converged=False)


@contextmanager
def numerics(all_threads: bool = False) -> Iterator[None]:
    """Within this, arrays keep the precision that they have in NumPy, on any device.

    LAPACK gets one thread, since its idle threads spin and slow the matrix products between its calls. Ask for
    `all_threads` where those calls are long.
    """
    thread_limit = None if all_threads else 1
    with jax.enable_x64(), jax.default_matmul_precision("highest"), _blas().limit(limits=thread_limit):
        yield


@cache
def _blas() -> ThreadpoolController:
    """The loaded BLAS libraries. Looking for them is slow, so it is done once."""
    return ThreadpoolController().select(user_api="blas")
