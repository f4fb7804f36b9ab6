"""Jobs share Hydra's merging of the config files, and must still get what Hydra would give each alone."""

import pytest
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

from genefill.runs.hydra.adapter import Loader
from genefill.runs.hydra.composer import Composer
from genefill.runs.hydra.groups import PACKAGED_CONFIGS
from genefill.runs.job import GROUPS
from genefill.support.errors import Refusal


@pytest.mark.parametrize(
    "overrides",
    [
        ["++dataset.genes=30", "solver=ngmc", "++solver.networks=[go]", "missingness=cross"],
        ["solver=knn", "+solver.extra={a:1}", "+solver.extra.b=2", "~solver.extra.a"],
        ["++dataset.genes=30", "++dataset.library=${dataset.genes}", "figures=false"],
        ["++dataset.genes=30", "+hydra.job.config.override_dirname.extra=1"],
        [
            "hydra.job.config.override_dirname.exclude_keys=[solver.folder]",
            "++dataset.genes=30",
            "+solver.folder='${hydra:job.override_dirname}'",
        ],
        ["++dataset.genes=30", "hydra.job.name=mine", "+solver.given='${hydra:overrides.task.0}'"],
    ],
)
def test_a_job_has_the_config_that_hydra_composes_in_one_go(overrides):
    job = Composer().single(overrides)

    in_one_go = Loader(PACKAGED_CONFIGS).compose(overrides)
    HydraConfig.instance().set_config(in_one_go)
    for group in GROUPS:
        assert job.config[group] == OmegaConf.to_container(in_one_go[group], resolve=True)


def test_a_sweep_over_options_merges_the_files_once(monkeypatch):
    merged = []
    compose = Loader.compose
    monkeypatch.setattr(Loader, "compose", lambda self, texts: merged.append(texts) or compose(self, texts))

    plan = Composer().plan(["dataset.genes=30,40,50", "missingness.fraction=0.1,0.2"], multirun=True)

    settings = {(job.config["dataset"]["genes"], job.config["missingness"]["fraction"]) for job in plan.jobs}
    assert len(settings) == 6
    assert merged == [()]


def test_one_jobs_options_do_not_reach_the_next():
    composer = Composer()
    usual = composer.single([]).config
    composer.single(["dataset.genes=30"])
    assert composer.single([]).config == usual


def test_options_in_place_of_a_name_are_refused():
    with pytest.raises(Refusal, match=r"solver\.OPTION=VALUE"):
        Composer().single(["+solver={neighbours:7}"])


def test_an_unknown_setting_gets_each_choice_once():
    with pytest.raises(Refusal, match="choose from: dataset, experiment, "):
        Composer().single(["foo=3"])
