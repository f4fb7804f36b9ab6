"""The version of a run: the code, libraries, priors and truths behind it. A report never pools two versions."""

from genefill.data.checksum import checksum
from genefill.data.dataset import Dataset
from genefill.runs import provenance
from genefill.runs.job import Job
from genefill.runs.plugins import Outside, outside_of
from genefill.tracking import tag_names

KEY_DIGITS = 32
"""The hexadecimal digits of a fingerprint that a run's key keeps. With 128 bits, two won't agree by chance."""

WITH_FIGURES = "-figures"
"""Ends the key of a run that drew its figures."""


def version_tags(code: str, priors_and_truths: str) -> dict[str, str]:
    version = checksum(code, priors_and_truths)
    return {tag_names.CODE: code, tag_names.PRIORS: priors_and_truths, tag_names.VERSION: version}


def code_checksum(job: Job | None = None) -> str:
    """Of genefill's source, of the libraries' versions, and of all that the job, if any, takes from outside."""
    return code_checksum_with(outside_of(job) if job else Outside())


def code_checksum_with(outside: Outside) -> str:
    return checksum(provenance.source_checksum(), provenance.versions(), outside)


def priors_checksum(dataset: Dataset) -> str:
    """Of the priors and truths. The values have their own checksum."""
    return checksum(dict(dataset.priors), dict(dataset.truths))


def fingerprint(job: Job, dataset: Dataset, version: str) -> str:
    """A checksum of all that decides a run's scores but its seed: config, data, code and libraries."""
    data = (dataset.checksum, dataset.transposed, dataset.column_order)
    return checksum(job.config | {"seed": None}, job.names, data, version)[:KEY_DIGITS]


def run_key(fingerprint: str, job: Job) -> str:
    """Runs that have the same key have the same result."""
    return f"{fingerprint}-{job.config['seed']}{WITH_FIGURES if job.figures else ''}"


def keys_that_serve(key: str) -> list[str]:
    """A run that drew its figures also stands for one that needs none."""
    return [key] if key.endswith(WITH_FIGURES) else [key, key + WITH_FIGURES]
