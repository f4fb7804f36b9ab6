"""A problem as the chain sees it: with the samples in columns, and with each hole's sort known."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.layout import Turn
from genefill.solvers.selection.design import unscreened_blocks
from genefill.solvers.selection.evidence import Evidence, find_evidence


@dataclass(frozen=True, eq=False)
class Layout:
    """The `values` are turned so that the columns are the lines that have `groups`, or else the short side.

    If it `compares_groups`, the model gives each gene its own effect of each group.
    """

    problem: Problem
    turn: Turn
    values: np.ndarray
    groups: np.ndarray | None
    compares_groups: bool = False

    @classmethod
    def of(cls, problem: Problem) -> Self:
        turn = Turn.to_tall(problem.shape) if problem.groups is None else Turn(transposes=True)
        return cls(problem, turn, np.ascontiguousarray(turn(problem.values)), problem.groups)

    @cached_property
    def reached(self) -> np.ndarray:
        """The entries that a chain of observed ones reaches. A map's diagonal is no pair, unless it was measured."""
        reached = self.problem.blocks.within()
        if self.problem.symmetric:
            reached = reached & (self.problem.observed | ~np.eye(len(reached), dtype=bool))
        return self.turn(reached)

    @cached_property
    def evidence(self) -> Evidence:
        return find_evidence(self.values, self.reached, self.groups)

    def holes_by_design(self) -> np.ndarray:
        """Those that nothing reaches, and a screen's unscreened blocks.

        But where levels differ widely, an empty line is one that is low throughout.
        """
        holes = np.isnan(self.values)
        if self.problem.kind == "interactions":
            return ~self.reached | unscreened_blocks(holes)
        if self.problem.blocks.how_many > 1:
            return ~self.reached
        rows_may_be_low, columns_may_be_low = self.evidence.wide_levels
        by_design = np.zeros_like(holes)
        if not rows_may_be_low:
            by_design[holes.all(axis=1)] = True
        if not columns_may_be_low:
            by_design[:, holes.all(axis=0)] = True
        return by_design
