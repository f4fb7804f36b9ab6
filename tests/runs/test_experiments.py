"""The packaged experiments."""

from dataclasses import replace

import pytest
import yaml

from genefill.runs.hydra.composer import Composer
from genefill.runs.sweeps.sweep import sweep
from genefill.solvers.registry import peer_names, solver_configs


def one_of_each_sort(jobs):
    """The first job for each solver, pattern, set of scorers and set of swept options. Peers are slow, and get one."""
    first_by_sort = {}
    for job in jobs:
        if job.names["solver"] in peer_names():
            first_by_sort.setdefault(job.names["solver"], job)
            continue
        swept_options = tuple(text.partition("=")[0] for text in job.swept)
        sort = (job.names["solver"], job.names["missingness"], tuple(job.config["scorer"]), swept_options)
        first_by_sort.setdefault(sort, job)
    return list(first_by_sort.values())


def on_tiny_data(job):
    tiny = {"_target_": "reference.tiny.Tiny", "like": job.names["dataset"]}
    return replace(job, config=job.config | {"dataset": tiny})


@pytest.mark.parametrize("name", Composer().choices["experiment"])
def test_runs_at_a_tiny_size(name, runs):
    plan = Composer().plan([f"experiment={name}", "seed=0"])
    assert plan.is_sweep

    result = sweep(replace(plan, jobs=[on_tiny_data(job) for job in one_of_each_sort(plan.jobs)]))
    for outcome in result.outcomes:
        if outcome.status == "skipped" and "isn't installed" in outcome.message:
            continue
        assert outcome.status == "finished", f"{outcome.job.name}: {outcome.message}"
        assert "left out:" not in outcome.message, outcome.job.name


def test_the_regression_experiment_has_every_solver():
    jobs = Composer().plan(["experiment=regression"]).jobs
    assert {job.names["solver"] for job in jobs} == set(solver_configs()) - {"command"}


def test_the_leaderboard_has_every_peer():
    experiment = yaml.safe_load(Composer().choices["experiment"]["leaderboard"].read_text())
    assert set(experiment["hydra"]["sweeper"]["params"]["solver"].split(",")) > set(peer_names())
