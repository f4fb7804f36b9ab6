"""Runs' names for the dashboard, which shows only their first dozen characters. So they start with what varies."""

import re
from dataclasses import replace

from genefill.runs.job import Job

GROUP_ORDER = ("solver", "missingness", "dataset")
"""A comparison is of solvers first."""

SKLEARN_MODULE = r"^sklearn\.(\w+\.)*"
"""Matches all but the class's name in an import path of scikit-learn, where that name alone tells the class."""


def titled(jobs: list[Job], typed_keys: set[str]) -> list[Job]:
    """The jobs of one command, each with a title. A single run's starts with what the user typed."""
    words_by_job = [_words(job) for job in jobs]
    first = words_by_job[0]
    shared = {key for key in first if all(words.get(key) == first[key] for words in words_by_job)}
    titled_jobs = []
    for job, words in zip(jobs, words_by_job, strict=True):
        varying = [key for key in words if key not in shared]
        typed = [key for key in words if key in typed_keys]
        keys = dict.fromkeys([*varying, *typed, *words])
        titled_jobs.append(replace(job, title=" ".join(words[key] for key in keys)))
    return titled_jobs


def option_word(key: str, value: str) -> str:
    """An override as a run's name shows it. A solver's nested option keeps the name of what it belongs to.

    >>> option_word("solver.neighbours", "5"), option_word("solver.options.k", "5")
    ('neighbours=5', 'k=5')
    >>> option_word("solver.estimator._target_", "sklearn.impute.KNNImputer")
    'estimator=KNNImputer'
    """
    group, _, option = key.partition(".")
    if group != "solver":
        return f"{key.rpartition('.')[2]}={value}"
    return nested_word(option, value)


def nested_word(option: str, value: str) -> str:
    """OPTION=VALUE, without the parts of a nested option's name that say nothing."""
    if option.endswith("._target_"):
        value = re.sub(SKLEARN_MODULE, "", value)
    return f"{option.removeprefix('options.').removesuffix('._target_')}={value}"


def _words(job: Job) -> dict[str, str]:
    """By config key: each group's name followed by its overridden options, then the other overrides and the seed."""
    options = {key: option_word(key, value) for key, value in job.overridden.items()}
    words = {}
    for group in GROUP_ORDER:
        words[group] = job.names[group]
        words |= {key: word for key, word in options.items() if key.startswith(f"{group}.")}
    return words | options | {"seed": f"seed={job.config['seed']}"}
