from dataclasses import replace

import pytest

from genefill.runs.hydra.composer import Composer
from genefill.runs.sweeps.sweep import sweep
from genefill.solvers.registry import solver_configs


@pytest.mark.parametrize("name", Composer().choices["experiment"])
def test_runs_at_a_tiny_size(name, runs):
    plan = Composer().plan([f"experiment={name}", "seed=0"])
    sorts = {}
    for job in plan.jobs:
        tiny = {"_target_": "reference.tiny.Tiny", "like": job.names["dataset"]}
        sort = (
            job.names["solver"],
            job.names["missingness"],
            *job.config["scorer"],
            *(text.split("=")[0] for text in job.swept),
        )
        sorts.setdefault(sort, replace(job, config=job.config | {"dataset": tiny}))
    result = sweep(replace(plan, jobs=list(sorts.values())))
    assert plan.is_sweep
    assert [
        (o.job.name, o.message) for o in result.outcomes if o.status != "finished" or "left out:" in o.message
    ] == []


def test_the_regression_experiment_has_every_solver():
    assert {job.names["solver"] for job in Composer().plan(["experiment=regression"]).jobs} == set(solver_configs())
