"""Decide when a finished run may stand for a new one: only if all that decides its result is the same."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from genefill.runs import pipeline
from genefill.runs.job import Job
from genefill.runs.plugins import Plugin
from genefill.runs.version import code_checksum_with, fingerprint, priors_checksum, version_tags
from genefill.solvers.wrappers.command import printed_version
from genefill.tracking import tag_names


class _DataInUse(NamedTuple):
    """Solvers and scorers use different priors and truths of one dataset, so each selection has its own checksum."""

    dataset_config: str
    priors: tuple[str, ...]
    truths: tuple[str, ...]


class SweepCache:
    """What one process keeps for the length of one sweep: the loaded data, its checksums, and plug-ins' commits."""

    def __init__(self) -> None:
        self._loaded: dict[str, Any] = {}
        self._priors_checksums: dict[_DataInUse, str] = {}
        self._plugin_tags: dict[Plugin, dict[str, str]] = {}
        printed_version.cache_clear()

    def set_up(self, job: Job) -> pipeline.Setup:
        """As `pipeline.set_up`, but each dataset is loaded only once."""
        return pipeline.set_up(job, self._load)

    def fingerprint(self, setup: pipeline.Setup) -> str:
        return fingerprint(setup.job, setup.dataset, self._version(setup)[tag_names.VERSION])

    def version_tags(self, setup: pipeline.Setup) -> dict[str, str]:
        """With the tags of each plug-in."""
        tags = self._version(setup)
        for plugin in setup.outside.plugins:
            if plugin not in self._plugin_tags:
                self._plugin_tags[plugin] = plugin.tags()
            tags |= self._plugin_tags[plugin]
        return tags

    def _version(self, setup: pipeline.Setup) -> dict[str, str]:
        return version_tags(code_checksum_with(setup.outside), self._priors_checksum(setup))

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
