"""Decide when a finished run may stand for a new one: only if all that decides its result is the same."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from genefill.data.checksum import checksum
from genefill.runs import pipeline, provenance
from genefill.runs.job import Job
from genefill.runs.version import code_checksum, priors_checksum, version_tags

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
        self._priors_checksums: dict[_DataInUse, str] = {}
        self._source_checksum = cache(provenance.source_checksum)

    def set_up(self, job: Job) -> pipeline.Setup:
        """As `pipeline.set_up`, but each dataset is loaded only once."""
        return pipeline.set_up(job, self._load)

    def fingerprint(self, setup: pipeline.Setup) -> str:
        """A checksum of all that decides a run's result but its seed: config, data, code and libraries."""
        job = setup.job
        config_without_seed = job.config | {"seed": None}
        return checksum(config_without_seed, job.names, job.figures, setup.dataset.checksum, self.version_tags(setup))

    def version_tags(self, setup: pipeline.Setup) -> dict[str, str]:
        return version_tags(code_checksum(setup.job, self._source_checksum), self._priors_checksum(setup))

    def _load(self, config: Mapping[str, Any]) -> Any:
        key = repr(config)
        if key not in self._loaded:
            self._loaded[key] = pipeline.load(config)
        return self._loaded[key]

    def _priors_checksum(self, setup: pipeline.Setup) -> str:
        dataset = setup.dataset
        in_use = _DataInUse(repr(setup.job.config["dataset"]), tuple(dataset.priors), tuple(dataset.truths))
        if in_use not in self._priors_checksums:
            self._priors_checksums[in_use] = priors_checksum(dataset)
        return self._priors_checksums[in_use]


@lru_cache(maxsize=1)
def cache_for(sweep_id: str) -> SweepCache:
    """This process's cache. A worker that is reused by another sweep gets a new one, since files may have changed."""
    return SweepCache()


def run_key(fingerprint: str, job: Job) -> str:
    """Runs that have the same key have the same result."""
    return f"{fingerprint[:KEY_DIGITS]}-{job.config['seed']}"
