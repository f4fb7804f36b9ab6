import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference.proteins import SECOND_GROUP, SHAPE, at_random, intensities, lowest, without
from scipy import special

from genefill import Dataset
from genefill.solvers.selection.design import unscreened_blocks
from genefill.solvers.selection.layout import Layout
from genefill.support.options import build, named_config

seeds = st.integers(0, 1000)


def evidence_of(values, holes):
    return Layout.of(Dataset.of(without(values, holes)).problem()).evidence


def published(name):
    return build("dataset", named_config("dataset", name)).load().problem()


@given(seeds, st.sampled_from([0, 0.3, 1]), st.booleans())
def test_holes_that_are_low_or_high_are_found(seed, softness, has_levels):
    values = intensities(seed)
    if not has_levels:
        values -= values.mean(axis=1, keepdims=True)
        softness /= 4
    holes = lowest(values, softness)
    assert evidence_of(values, holes).side == "low"
    assert evidence_of(-values.T, holes.T).side == "high"


@given(seeds)
def test_holes_that_depend_on_their_row_column_or_block_alone_are_not(seed):
    values = intensities(seed)
    rng = np.random.default_rng(seed + 1)
    by_level = 0.6 * special.expit(23 - values.mean(axis=1, keepdims=True))
    patterns = [
        at_random(seed=seed + 1),
        rng.random(SHAPE) < by_level,
        rng.random(SHAPE) < np.linspace(0, 0.6, SHAPE[1]),
        np.repeat(rng.random((SHAPE[0], 4)) < 0.2, 4, axis=1),
        (rng.random((SHAPE[0], 1)) < 0.4) & SECOND_GROUP,
    ]
    assert [evidence_of(values, holes).side for holes in patterns] == [None] * len(patterns)


def test_features_with_their_own_limits_are_told_from_one_limit():
    values = intensities()
    assert evidence_of(values, lowest(values, axis=1)).own_limits == (True, False)
    assert evidence_of(values, lowest(values)).own_limits == (False, False)


def test_a_screens_solid_block_is_unscreened_and_its_scattered_holes_are_not():
    scattered = np.random.default_rng(0).random((150, 200)) < 0.2
    block = np.outer(np.arange(150) < 50, np.arange(200) < 60)
    found = unscreened_blocks(scattered | block)
    assert found[block].all()
    assert not found[~block].any()


@pytest.mark.usefixtures("real_data")
def test_the_published_maps_and_drugs_have_holes_by_design_and_the_proteins_low_ones():
    for name in ("esp", "chromosome", "signalling", "plasma", "gdsc"):
        assert Layout.of(published(name)).evidence.side is None
    for name in ("ups1", "spectronaut", "metabolites"):
        assert Layout.of(published(name)).evidence.side == "low"
    esp = published("esp")
    assert Layout.of(esp.without(esp.values < -5)).evidence.side == "low"


def test_a_hard_limit_is_found_among_more_random_holes_where_samples_do_not_correlate():
    values = intensities(structure=0)
    assert evidence_of(values, lowest(values, share=0.1) | at_random(0.15, seed=5)).side == "low"
