"""Decide when a finished run may stand for a new one: only if all that decides its result is the same."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from genefill.data.checksum import checksum
from genefill.runs import pipeline, provenance
from genefill.runs.job import GROUPS, Job
from genefill.support.options import locate

PYTHONS_OWN_PACKAGES = {"builtins", "abc", "typing"}
"""Where the base classes `object`, `ABC` and `Protocol` come from. Python's version stands for their source."""

KEY_DIGITS = 32
"""The hexadecimal digits of a fingerprint that a run's key keeps. With 128 bits, two won't agree by chance."""


class _DataInUse(NamedTuple):
    """Solvers and scorers use different priors and truths of one dataset, so each selection has its own checksum."""

    dataset_config: str
    priors: tuple[str, ...]
    truths: tuple[str, ...]


class SweepCache:
    """What one process keeps for the length of one sweep: the loaded data, and the checksums of data and code."""

    def __init__(self) -> None:
        self._loaded: dict[str, Any] = {}
        self._data_checksums: dict[_DataInUse, str] = {}
        self._source_checksum = cache(provenance.source_checksum)

    def set_up(self, job: Job) -> pipeline.Setup:
        """As `pipeline.set_up`, but each dataset is loaded only once."""
        return pipeline.set_up(job, self._load)

    def fingerprint(self, setup: pipeline.Setup) -> str:
        """A checksum of all that decides a run's result but its seed: config, data, code and libraries."""
        job = setup.job
        config_without_seed = job.config | {"seed": None}
        data = self._data_checksum(setup)
        code = [self._source_checksum(package, job.config_dir) for package in _packages_used(job)]
        return checksum(config_without_seed, job.names, job.figures, data, code, provenance.versions())

    def _load(self, config: Mapping[str, Any]) -> Any:
        key = repr(config)
        if key not in self._loaded:
            self._loaded[key] = pipeline.load(config)
        return self._loaded[key]

    def _data_checksum(self, setup: pipeline.Setup) -> str:
        dataset = setup.dataset
        in_use = _DataInUse(repr(setup.job.config["dataset"]), tuple(dataset.priors), tuple(dataset.truths))
        if in_use not in self._data_checksums:
            self._data_checksums[in_use] = checksum(dataset.checksum, dict(dataset.priors), dict(dataset.truths))
        return self._data_checksums[in_use]


@lru_cache(maxsize=1)
def cache_for(sweep_id: str) -> SweepCache:
    """This process's cache. A worker that is reused by another sweep gets a new one, since files may have changed."""
    return SweepCache()


def run_key(fingerprint: str, job: Job) -> str:
    """Runs that have the same key have the same result."""
    return f"{fingerprint[:KEY_DIGITS]}-{job.config['seed']}"


def _packages_used(job: Job) -> list[str]:
    """genefill, and the packages that define the job's dataset, pattern, solver and scorers."""
    configs = [job.config[group] for group in GROUPS]
    configs += job.config["scorer"].values()
    packages = {"genefill"}
    for config in configs:
        target = locate("plug-in", config)
        # A plug-in's base classes may come from yet another package. A function has no bases.
        for definition in getattr(target, "__mro__", [target]):
            packages.add(definition.__module__.partition(".")[0])
    return sorted(packages - PYTHONS_OWN_PACKAGES)
