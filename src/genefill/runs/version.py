"""The version of a run: the code, libraries, priors and truths behind it. A report never pools two versions."""

from collections.abc import Callable
from pathlib import Path

from genefill.data.checksum import checksum
from genefill.data.dataset import Dataset
from genefill.runs import provenance
from genefill.runs.job import GROUPS, Job
from genefill.support.options import locate
from genefill.tracking import tag_names

PYTHONS_OWN_PACKAGES = {"builtins", "abc", "typing"}
"""Where the base classes `object`, `ABC` and `Protocol` come from. Python's version stands for their source."""

SourceChecksum = Callable[[str, Path | None], str]


def version_tags(code: str, priors_and_truths: str) -> dict[str, str]:
    return {tag_names.CODE: code, tag_names.VERSION: checksum(code, priors_and_truths)}


def code_checksum(job: Job | None = None, source_checksum: SourceChecksum = provenance.source_checksum) -> str:
    """Of genefill's source, of the job's plug-ins if there is a job, and of the libraries' versions."""
    sources = [source_checksum("genefill", None)]
    if job is not None:
        sources += [source_checksum(package, job.config_dir) for package in _plugin_packages(job)]
    return checksum(sources, provenance.versions())


def priors_checksum(dataset: Dataset) -> str:
    """Of the priors and truths. The values have their own checksum."""
    return checksum(dict(dataset.priors), dict(dataset.truths))


def _plugin_packages(job: Job) -> list[str]:
    """The packages other than genefill that define the job's dataset, pattern, solver and scorers."""
    configs = [job.config[group] for group in GROUPS]
    configs += job.config["scorer"].values()
    packages = set()
    for config in configs:
        target = locate("plug-in", config)
        # A plug-in's base classes may come from yet another package. A function has no bases.
        for definition in getattr(target, "__mro__", [target]):
            packages.add(definition.__module__.partition(".")[0])
    return sorted(packages - PYTHONS_OWN_PACKAGES - {"genefill"})
