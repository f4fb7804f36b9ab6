"""When a finished run may stand for a new one."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from genefill.data.checksum import checksum
from genefill.data.dataset import Dataset
from genefill.runs import pipeline, provenance
from genefill.runs.job import GROUPS, Job
from genefill.support.options import locate


class Memory:
    """What one process keeps for the length of one sweep: the datasets, and the checksums of their parts."""

    def __init__(self) -> None:
        self._datasets: dict[str, Dataset] = {}
        self._checksums: dict[tuple[str, ...], str] = {}
        self._source = cache(provenance.source_checksum)

    def set_up(self, job: Job) -> pipeline.Setup:
        return pipeline.set_up(job, self._load)

    def _load(self, config: Mapping[str, Any]) -> Dataset:
        if repr(config) not in self._datasets:
            self._datasets[repr(config)] = pipeline.load(config)
        return self._datasets[repr(config)]

    def fingerprint(self, setup: pipeline.Setup) -> str:
        """Of all that decides a run's result but its seed: config, data, priors, truths, code and libraries."""
        job, dataset = setup.job, setup.dataset
        parts = (repr(job.config["dataset"]), *dataset.priors, "", *dataset.truths)
        if parts not in self._checksums:
            self._checksums[parts] = checksum(dataset.checksum, dict(dataset.priors), dict(dataset.truths))
        configs = [*(job.config[group] for group in GROUPS), *job.config["scorer"].values()]
        classes = [locate("plug-in", config) for config in configs]
        # A plug-in's base classes may come from yet another package.
        modules = {base.__module__ for found in classes for base in getattr(found, "__mro__", [found])}
        packages = sorted({"genefill", *(module.partition(".")[0] for module in modules)} - _BUILT_IN)
        code = [self._source(package, job.config_dir) for package in packages]
        settings = job.config | {"seed": None}
        return checksum(settings, job.names, job.figures, self._checksums[parts], code, provenance.versions())


_BUILT_IN = {"builtins", "abc", "typing"}
