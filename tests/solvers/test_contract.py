import dataclasses
from dataclasses import dataclass

import jax
import numpy as np
import pytest

import genefill
from genefill.solvers.baselines.controls import Mean
from genefill.solvers.registry import named_solver, solver_configs
from genefill.support.options import locate
from genefill.testing import check_solver

ADAPTERS = ("command", "sklearn")
"""They have no method of their own, and test_adapters.py checks them."""
OWN_SOLVERS = [name for name in solver_configs() if name not in ADAPTERS]


@pytest.mark.parametrize("name", OWN_SOLVERS)
def test_contract(name):
    check_solver(name)


@pytest.mark.parametrize(
    ("name", "options"), [("mcimpute", {"variant": "factorization"}), ("lp_slgn", {"dynamic": True, "positive": True})]
)
def test_contract_of_variants(name, options):
    check_solver(named_solver(name, **options))


@pytest.mark.parametrize("name", ["soft_impute", "ngmc", "nnscb", "mcimpute", "lp_slgn"])
def test_the_contract_covers_the_five_papers_on_each_kind(name):
    """`check_solver` tries the kinds that a solver declares."""
    counts = set() if name in ("nnscb", "lp_slgn") else {"counts"}
    assert set(named_solver(name).kinds) == {"interactions", "expression", *counts}


@pytest.mark.parametrize("name", OWN_SOLVERS)
def test_yaml_repeats_the_defaults(name):
    target = locate("solver", solver_configs()[name])
    assert named_solver(name) == target()
    assert set(solver_configs()[name]) == {"_target_", *(field.name for field in dataclasses.fields(target))}


@dataclass(frozen=True)
class Faulty(Mean):
    fault: str = ""

    kinds = ("interactions",)

    def fit(self, problem):
        estimate = super().fit(problem).estimate
        faults = {
            "another": lambda: estimate + np.random.default_rng().normal(),
            "compiled again": lambda: np.asarray(jax.jit(lambda x: x + 0)(estimate)),
            "not symmetric": lambda: np.triu(estimate),
            "change of units": lambda: estimate / 2,
            "on one column": lambda: estimate + 0 * estimate[0, 1],
        }
        return genefill.Fit(estimate=faults[self.fault]())


@pytest.mark.parametrize("fault", ["another", "compiled again", "not symmetric", "change of units", "on one column"])
def test_the_contract_can_be_broken(fault):
    with pytest.raises(AssertionError, match=fault):
        check_solver(Faulty(fault))
