"""Hold out entries of which as much can be learnt as of the real holes, and no more.

Real holes are drawn at random, and each is copied onto another row, which is called its *host*:

- The copy is in the same column, since columns differ in how well they can be predicted.
- The holes that go with it are copied too. Those are its row's holes in the columns that tend to be missing together
  with its own, as replicates and batches do. Together they are called a *group*.
- The host is chosen so that it ends up with about as many holes as the real hole's row has.

"Columns" are the lines of the short side, unless it is the lines of the long side that go missing together.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.layout import Turn
from genefill.support.randomness import generator
from genefill.validation.splits import ENOUGH_ENTRIES, Split

LEAST_ASSOCIATION = 0.25
"""Column k goes with column j if a hole in j raises the chance of one in k by this share of the way to certainty."""
FALSE_COMPANIONS = 0.01
FEWEST_SHARED_HOLES = 3
"""Chance alone must give a column no more than this many such companions, and each must rest on this many rows."""
LONGEST_COMPARED = 3000
"""The long side's lines are compared pair by pair only up to this many."""
CLEARLY_MORE_GROUPED = 0.2
"""The long side's lines are taken for the columns if that puts this much more of the holes in groups."""

COLUMN_SHARE = 0.25
"""A column gives up at most this share of its values, or it would be much harder to predict than it is."""
CAPPED_HOLES = 0.2
"""So few entries are held out that the columns which reach that cap hold no more than this share of the holes."""

PEERS = 5
"""A row that lacks over twice as much as this many others has no host like it, so all its holes are one group."""
FIRST_SEARCH_WIDTH = 0.01
SEARCH_ROUNDS = 12
"""A host is looked for among this share of the rows, and then among twice as many in each further round."""


class _Drawn(NamedTuple):
    """Real holes that are to be copied, with the size of each one's group, and whether that is its whole row's."""

    rows: np.ndarray
    columns: np.ndarray
    sizes: np.ndarray
    takes_whole_row: np.ndarray

    def part(self, kept: np.ndarray) -> _Drawn:
        return _Drawn(*(column[kept] for column in self))


@dataclass(frozen=True, eq=False)
class HolePattern:
    """How a problem's holes lie. Its matrices are turned so that rows are the hosts.

    Attributes:
        problem: The problem whose holes these are.
        turn: Turns a matrix from the problem's layout to this one.
        holes: Those that are to be imitated: not the ones in empty lines, between blocks, or on a map's diagonal.
        together: Columns × columns; true at [j, k] if k tends to be missing where j is.
        group_sizes: For each hole, the number of holes in its group.
    """

    problem: Problem
    turn: Turn
    holes: np.ndarray
    together: np.ndarray
    group_sizes: np.ndarray

    @classmethod
    def of(cls, problem: Problem) -> Self:
        holes = ~problem.observed & problem.blocks.within()
        if problem.symmetric:
            np.fill_diagonal(holes, False)
        pattern = cls._turned(problem, holes, Turn.to_tall(problem.shape))
        if problem.symmetric or max(problem.shape) > LONGEST_COMPARED:
            return pattern
        other = cls._turned(problem, holes, Turn(not pattern.turn.transposes))
        if other.grouped_share > pattern.grouped_share + CLEARLY_MORE_GROUPED:
            return other
        return pattern

    @classmethod
    def _turned(cls, problem: Problem, holes: np.ndarray, turn: Turn) -> Self:
        holes = np.ascontiguousarray(turn(holes))
        together = _missing_together(holes)
        return cls(problem, turn, holes, together, holes.astype(np.float32) @ together.T.astype(np.float32))

    @property
    def grouped_share(self) -> float:
        """The share of the holes that go missing with others, and not one by one."""
        return float(np.sum(self.holes & (self.group_sizes > 1)) / max(self.holes.sum(), 1))

    @property
    def comes_in_groups(self) -> bool:
        return self.grouped_share > 0.5

    def hold_out(self, fraction: float, fold: int) -> Split:
        """At most about `fraction` of the observed entries. Each `fold` is another, independent draw."""
        rng = generator(self.problem.seed, f"like the holes {fold}")
        observed = self.turn(self.problem.observed)
        if self.holes.any():
            mask = self._copies(observed, self._wanted(observed, fraction), rng)
        else:
            mask = observed & (rng.random(observed.shape) * observed.sum() < self._wanted(observed, fraction))
        mask = self.turn(mask)
        if self.problem.symmetric:
            mask = mask | mask.T
        # No line gives up all that it has.
        left = self.problem.observed & ~mask
        mask &= left.any(axis=1, keepdims=True) & left.any(axis=0)
        if self.problem.symmetric:
            mask &= mask.T
        return Split.without(self.problem, mask)

    def imitated_share(self, fraction: float) -> float:
        """The share of the holes that `hold_out` stands for. The rest lie in columns with too little to give up."""
        if not self.holes.any():
            return 1.0
        observed = self.turn(self.problem.observed)
        return float(
            self._column_draws(observed, self._wanted(observed, fraction)).sum() / self._wanted(observed, fraction)
        )

    def _wanted(self, observed: np.ndarray, fraction: float) -> float:
        """How many entries to hold out. On a symmetric map each takes its mirror image along, which isn't counted."""
        count = observed.sum() / 2 if self.problem.symmetric else observed.sum()
        wanted = fraction * count
        if self.holes.any():
            holes = self.holes.sum(axis=0)
            room_per_hole = self._room(observed) / np.maximum(holes, 1)
            # With this many copies of each hole, the columns that run out of room hold `CAPPED_HOLES` of the holes.
            most_copies = np.quantile(room_per_hole, CAPPED_HOLES, weights=holes, method="inverted_cdf")
            wanted = min(wanted, most_copies * holes.sum())
        return max(wanted, min(ENOUGH_ENTRIES, fraction * count), 1)

    def _room(self, observed: np.ndarray) -> np.ndarray:
        return COLUMN_SHARE * observed.sum(axis=0)

    def _column_draws(self, observed: np.ndarray, wanted: float) -> np.ndarray:
        """How many of the wanted entries each column gives up: its share of the holes, as far as it has room."""
        holes = self.holes.sum(axis=0)
        return np.minimum(wanted * holes / holes.sum(), self._room(observed))

    def groups_of(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A number for each of these entries of the problem, which is the same for entries of one group."""
        if self.turn.transposes:
            rows, columns = columns, rows
        if self.problem.symmetric:  # either gene can be the column, and the one with more companions is
            companions = self.together.sum(axis=1)
            swaps = companions[rows] > companions[columns]
            rows, columns = np.where(swaps, columns, rows), np.where(swaps, rows, columns)
        return self._group_numbers(rows, columns)

    def _group_numbers(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        first_companion = self.together.argmax(axis=1)
        return rows * len(self.together) + first_companion[columns]

    def _drawn_holes(self, observed: np.ndarray, wanted: float, rng: np.random.Generator) -> _Drawn:
        rows, columns = np.nonzero(self.holes)
        row_holes = self.holes.sum(axis=1)
        sizes = self.group_sizes[rows, columns]
        peers_holes = np.sort(row_holes)[-PEERS:][0]
        holes_of_ideal_host = row_holes[rows] - sizes
        takes_whole_row = holes_of_ideal_host > 2 * peers_holes + FEWEST_SHARED_HOLES
        sizes = np.where(takes_whole_row, row_holes[rows], sizes)

        # Any hole of a group stands for it, so each is drawn that much less often.
        copies_per_hole = self._column_draws(observed, wanted) / np.maximum(self.holes.sum(axis=0), 1)
        weights = copies_per_hole[columns] / sizes
        drawn = rng.choice(len(rows), max(round(weights.sum()), 1), p=weights / weights.sum())
        return _Drawn(rows, columns, sizes, takes_whole_row).part(drawn)

    def _copies(self, observed: np.ndarray, wanted: float, rng: np.random.Generator) -> np.ndarray:
        """Each drawn hole tries a random row near its ideal host. If that won't do, it looks twice as far."""
        waiting = self._drawn_holes(observed, wanted, rng)
        row_holes = self.holes.sum(axis=1)
        # Random fractions spread the copies evenly over the rows that have equally many holes.
        keys = row_holes + rng.random(len(row_holes))
        by_holes = np.argsort(keys)

        mask = np.zeros(observed.shape, bool)
        for search_round in range(SEARCH_ROUNDS):
            ideal_holes = row_holes[waiting.rows] - waiting.sizes
            ideal_places = np.searchsorted(keys[by_holes], ideal_holes + rng.random(len(ideal_holes)))
            width = max(FIRST_SEARCH_WIDTH * len(keys), 1) * 2**search_round
            places = rng.uniform(np.maximum(ideal_places - width, 0), np.minimum(ideal_places + width, len(keys)))
            hosts = by_holes[places.astype(int)]

            is_free = observed[hosts, waiting.columns] & ~mask[hosts, waiting.columns]
            _, first_claims = np.unique(self._group_numbers(hosts, waiting.columns), return_index=True)
            settles = is_free & np.isin(np.arange(len(hosts)), first_claims)
            self._copy(waiting.part(settles), hosts[settles], into=mask)
            waiting = waiting.part(~settles)
        return mask & observed

    def _copy(self, drawn: _Drawn, hosts: np.ndarray, into: np.ndarray) -> None:
        into[hosts, drawn.columns] = True
        in_groups = np.flatnonzero(drawn.sizes > 1)
        for block in row_blocks((len(in_groups), into.shape[1])):
            some = drawn.part(in_groups[block])
            groups = self.holes[some.rows] & (self.together[some.columns] | some.takes_whole_row[:, None])
            copies, columns = np.nonzero(groups)
            into[hosts[in_groups[block]][copies], columns] = True


def _missing_together(holes: np.ndarray) -> np.ndarray:
    """Columns × columns; true at [j, k] if k is j, or is missing clearly more often where j is."""
    counts = holes.sum(axis=0, dtype=np.float32)
    as_numbers = holes.astype(np.float32)
    shared = as_numbers.T @ as_numbers
    usual = counts / (len(holes) + 1)
    holes_in_j = np.maximum(counts, 1)[:, None]
    association = (shared / holes_in_j - usual) / (1 - usual)
    # Sparse rows make all columns a little associated. The choice of hosts allows for that already.
    association -= np.maximum(association.min(axis=1, keepdims=True), 0)
    together = (association > LEAST_ASSOCIATION) & (shared >= FEWEST_SHARED_HOLES)
    j, k = np.nonzero(together)
    chance_of_as_many = special.bdtrc(shared[j, k].astype(int) - 1, counts[j].astype(int), usual[k])
    together[j, k] = chance_of_as_many < FALSE_COMPANIONS / len(counts)
    np.fill_diagonal(together, True)
    return together
