"""Which holes the observed values and the priors say anything about."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill.data.dataset import Lines, Problem
from genefill.validation.related import known_to_priors


class Unreached(NamedTuple):
    """The holes that no chain of observed entries or priors reaches, so that any estimate is a mere average.

    Attributes:
        lines: The rows and the columns with no data and no prior.
        between_blocks: The entries whose row and column both have data, but in blocks that nothing joins.
    """

    lines: Lines
    between_blocks: np.ndarray

    def entries(self) -> np.ndarray:
        return self.lines.entries() | self.between_blocks


def unreached(problem: Problem) -> Unreached:
    empty = Lines(~problem.measured.rows, ~problem.measured.columns)
    rows_are_genes = problem.kind == "interactions"
    known = known_to_priors(problem)

    blocks = problem.blocks
    between_blocks = ~blocks.within() & ~empty.entries()
    if problem.priors and between_blocks.any():
        # The priors reach an entry if they tie its column's gene to its row's block, or its row's to its column's.
        between_blocks &= ~_tied_to_blocks(problem, problem.columns, blocks.columns)[:, blocks.rows].T
        if rows_are_genes:
            between_blocks &= ~_tied_to_blocks(problem, problem.rows, blocks.rows)[:, blocks.columns]
    return Unreached(Lines(empty.rows & ~known.rows, empty.columns & ~known.columns), between_blocks)


def _tied_to_blocks(problem: Problem, genes: pd.Index, block_of_gene: np.ndarray) -> np.ndarray:
    """Genes × blocks; true where a prior links the gene to one of the block, or gives them a partner or a term."""
    in_block = (block_of_gene[:, None] == np.arange(problem.blocks.how_many)).astype(np.float32)
    ties = np.zeros(in_block.shape)
    for prior in problem.priors.values():
        features = prior.features(genes)
        ties += features @ (features.T @ in_block) + prior.among(genes) @ in_block
    return ties > 0


def holes_by_sort(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The holes that observed entries reach, and those that only the priors do. A map's diagonal is neither."""
    holes = ~problem.observed & ~unreached(problem).entries()
    if problem.symmetric:
        np.fill_diagonal(holes, False)
    within_blocks = problem.blocks.within()
    return holes & within_blocks, holes & ~within_blocks
