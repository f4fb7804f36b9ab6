"""Runs' names for the dashboard, which shows only their first dozen characters. So they start with what varies."""

from dataclasses import replace

from genefill.runs.job import Job

GROUP_ORDER = ("solver", "missingness", "dataset")
"""A comparison is of solvers first."""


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


def _words(job: Job) -> dict[str, str]:
    """By config key: each group's name followed by its overridden options, then the other overrides and the seed."""
    options = {key: f"{key.rpartition('.')[2]}={value}" for key, value in job.overridden.items()}
    words = {}
    for group in GROUP_ORDER:
        words[group] = job.names[group]
        words |= {key: word for key, word in options.items() if key.startswith(f"{group}.")}
    return words | options | {"seed": f"seed={job.config['seed']}"}
