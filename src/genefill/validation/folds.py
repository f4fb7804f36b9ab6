"""The folds on which a stack is trained and calibrated."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from genefill.data.dataset import Problem
from genefill.missingness import each_pair_once
from genefill.support.randomness import generator
from genefill.validation.like_holes import HolePattern
from genefill.validation.splits import Split

RANDOM_PER_LIKE_HOLES = 3
"""For this many random folds there is one like the holes. Random ones give more varied examples, and never repeat."""


class Fold(NamedTuple):
    """One of the splits that `folds` gives.

    Attributes:
        split: A function that makes the `Split`, since a large problem's folds wouldn't fit in memory together.
        is_like_holes: Whether its entries were drawn to resemble the real holes, and not at random.
    """

    split: Callable[[], Split]
    is_like_holes: bool


def folds(pattern: HolePattern, count: int, enough: int) -> list[Fold]:
    """Folds that each hold out up to 1/`count` of the entries. The first are drawn like the holes.

    The others partition the entries at random, or as many of them as hold out `enough`.
    """
    problem = pattern.problem
    entries = np.flatnonzero(each_pair_once(problem, problem.observed))
    shuffled = generator(problem.seed, "folds").permutation(entries)
    parts = np.array_split(shuffled, min(count, len(entries)))
    random_count = min(math.ceil(enough / len(parts[0])), len(parts))
    like_holes_count = math.ceil(random_count / RANDOM_PER_LIKE_HOLES)

    like_holes = [Fold(partial(pattern.hold_out, 1 / count, number), True) for number in range(like_holes_count)]
    at_random = [Fold(partial(_without_entries, problem, part), False) for part in parts[:random_count]]
    return like_holes + at_random


def _without_entries(problem: Problem, flat_positions: np.ndarray) -> Split:
    mask = np.zeros(problem.shape, bool)
    mask.flat[flat_positions] = True
    return Split.without(problem, mask)
