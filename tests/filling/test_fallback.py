"""What a solver gives for genes that it has nothing to go on for."""

import numpy as np
import pandas as pd
import pytest

import genefill

FELL_BACK = "fell back to the mean control"


def with_unmeasured_genes():
    """The genes g and h have no value."""
    rng = np.random.default_rng(0)
    values = 5 + rng.normal(size=(12, 1)) + rng.normal(size=(12, 2)) @ rng.normal(size=(2, 8))
    values[:, 6:] = np.nan
    return pd.DataFrame(values, columns=list("abcdefgh"))


def control_of(frame, **options):
    return genefill.fit(frame, solver="mean", **options).estimate


@pytest.mark.parametrize("name", ["soft_impute", "ngmc", "nnscb", "mcimpute", "lp_slgn", "knn"])
def test_unmeasured_genes_get_the_control(name):
    frame = with_unmeasured_genes()
    with pytest.warns(UserWarning, match=f"^2 rows or columns .* {FELL_BACK}"):
        estimate = genefill.fit(frame, solver=name).estimate
    control = control_of(frame)
    np.testing.assert_array_equal(estimate[["g", "h"]], control[["g", "h"]])
    assert not np.allclose(estimate.a, control.a)


@pytest.mark.filterwarnings("ignore:the prior network knows only")
def test_a_link_that_leads_to_no_measured_gene_is_of_no_use_to_ngmc():
    frame = with_unmeasured_genes()
    edges = pd.DataFrame([("a", "g"), ("h", "elsewhere")])
    with pytest.warns(UserWarning, match=f"^1 rows or columns .* {FELL_BACK}"):
        filled = genefill.complete(frame, solver="ngmc", networks=edges)
    control = control_of(frame)
    np.testing.assert_array_equal(filled.h, control.h)
    assert not np.allclose(filled.g, control.g)


def test_the_control_is_on_the_solvers_scale():
    intensities = 2 ** with_unmeasured_genes()
    with pytest.warns(UserWarning, match=FELL_BACK):
        estimate = genefill.fit(intensities, solver="soft_impute", scale="log").estimate
    np.testing.assert_allclose(estimate.g, control_of(intensities, scale="log").g)


def test_a_rule_keeps_to_its_rule():
    fit = genefill.fit(with_unmeasured_genes(), solver="zeros")
    assert not fit.estimate.to_numpy().any()
    assert not fit.notes
