"""Find blocks of counts that are zero because they weren't measured: some genes, in some cells.

A cell type's silent genes are a block of zeros too. But a cell type also differs in its other genes, so a block
counts as unmeasured only if its cells are otherwise like the rest.
"""

from typing import NamedTuple

import numpy as np

SEEDS = 64
"""The search starts from this many random cells, so it seldom misses a block that has over 5% of the cells."""
NEIGHBOURS = 10
"""A block's first guess is a seed's nearest cells, this many of them. A block with fewer cells may not be found."""
FIRST_CHANCE = 0.01
"""While a guess is refitted, this share of the other genes may join it by chance."""
STRAY_SHARES = (0.3, 0.3, 0.3, 0.1, 0.05)
"""In each round, a gene or a cell joins a guess if it has at most this share of the usual detections. The first
rounds are lenient, so that a guess can outgrow its seed's cell type, and the last ones drop what strayed in."""
FALSE_GENES = 0.01
"""The number of genes that chance alone may be expected to add to a final block."""
FEWEST_GENES = 20
"""Fewer genes that go off together may be one deleted region, or the Y chromosome, which leave no other trace."""
PERMUTATIONS = 100
"""The random sets of cells that show how far chance takes a set's mean profile from that of all cells."""
CLEARLY_DIFFERENT = 1.25
"""A block's cells differ from the rest if their mean is this many times as far off as the farthest random set's."""


class Block(NamedTuple):
    """A true or false for each cell, and for each gene."""

    cells: np.ndarray
    genes: np.ndarray


def unmeasured_blocks(counts: np.ndarray, rng: np.random.Generator) -> list[Block]:
    """The blocks of dense cells × genes counts that are wholly zero, though their cells are like the others."""
    blocks = _blocks_of_zeros((counts > 0).astype(np.float32), rng)
    if not blocks:
        return []
    in_no_block = ~np.any([block.genes for block in blocks], axis=0)
    if in_no_block.sum() < FEWEST_GENES:
        return []
    profiles = _centred_profiles(counts[:, in_no_block])
    return [block for block in blocks if _are_like_the_rest(block.cells, profiles, rng)]


def _blocks_of_zeros(detected: np.ndarray, rng: np.random.Generator) -> list[Block]:
    """Blocks with no detection at all, far beyond what their genes' rates of detection explain.

    Each seed gives a guess at a block's cells, as a row of `cells`. Genes and cells are then refitted in turn.
    """
    if len(detected) < 2 * NEIGHBOURS:
        return []
    cells = _neighbourhoods(detected, rng)
    for share in STRAY_SHARES:
        genes = _genes_lacking(detected, cells, share, FIRST_CHANCE)
        detections = genes.astype(np.float32) @ detected.T
        cells = detections < share * detections.mean(axis=1, keepdims=True)
    genes = _genes_lacking(detected, cells, 0, FALSE_GENES / detected.shape[1])
    genes = genes[genes.sum(axis=1) >= FEWEST_GENES]
    cells = genes.astype(np.float32) @ detected.T == 0
    _, distinct = np.unique(cells, axis=0, return_index=True)
    return [Block(cells[guess], genes[guess]) for guess in distinct]


def _neighbourhoods(detected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Seeds × cells; true for the cells whose zeros are most like the seed's."""
    residuals = detected - detected.mean(axis=0)
    residuals -= residuals.mean(axis=1, keepdims=True)
    seeds = rng.permutation(len(detected))[:SEEDS]
    similarity = residuals[seeds] @ residuals.T
    return similarity >= np.sort(similarity, axis=1)[:, [-NEIGHBOURS]]


def _genes_lacking(detected: np.ndarray, cells: np.ndarray, share: float, chance: float) -> np.ndarray:
    """Guesses × genes; true where a guess's cells have at most this share of the detections that others would.

    A gene counts only if sampling would leave it out of so many cells less often than `chance`.
    """
    sizes = cells.sum(axis=1, keepdims=True)
    inside = cells.astype(np.float32) @ detected
    rates_elsewhere = (detected.sum(axis=0) - inside) / np.maximum(len(detected) - sizes, 1)
    return (inside <= share * sizes * rates_elsewhere) & ((1 - rates_elsewhere) ** sizes < chance)


def _centred_profiles(counts: np.ndarray) -> np.ndarray:
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(np.float32).eps)
    logs = np.log1p(counts / sizes * np.median(sizes))
    return logs - logs.mean(axis=0)


def _are_like_the_rest(cells: np.ndarray, profiles: np.ndarray, rng: np.random.Generator) -> bool:
    """A permutation test of the squared distance between these cells' mean profile and that of all cells."""
    random_sets = rng.permuted(np.tile(cells, (PERMUTATIONS, 1)), axis=1)
    sets = np.vstack([cells, random_sets]).astype(np.float32)
    distances = np.sum((sets @ profiles) ** 2, axis=1)
    return bool(distances[0] <= CLEARLY_DIFFERENT * distances[1:].max())
