"""The MLflow tags by which runs are found, resumed and closed."""

PARENT = "mlflow.parentRunId"
"""On a sweep's child, the id of the sweep's run. MLflow's dashboard nests runs by it."""

SWEEP = "genefill.sweep"
"""On a sweep's own run, a checksum of its jobs. A later sweep of the same jobs resumes this one."""

KEY = "genefill.key"
"""A checksum of all that decides a run's result. A sweep's job with the same key reuses the run."""

REUSED = "genefill.reused"
"""On one run of a setting, when a sweep last reused that setting's runs, in milliseconds like a run's start time."""

OWNER = "genefill.owner"
"""The process that has the run open."""

HEARTBEAT = "genefill.heartbeat"
"""On a sweep's own run, the Unix time at which its process last showed that it was alive."""

CAUSE = "genefill.cause"
"""Why a run is FAILED or KILLED."""

FORMAT = "genefill.format"
"""The version of what a run holds."""

CODE = "genefill.code"
"""A checksum of the source of genefill and of the run's plug-ins, and of the libraries' versions."""

PLUGIN = "genefill.plugin."
"""With a plug-in's name and then `.checksum`, `.commit`, `.dirty` or `.version` after it, that fact about it."""

VERSION = "genefill.version"
"""A checksum of that code with the priors and truths in use. A report never pools runs that differ in it."""

PRIORS = "genefill.priors"
"""A checksum of those priors and truths alone."""

ORIGIN = "genefill.rerun_of"
"""On a rerun, the id of the run that it repeats."""

CONFIG_FOLDER = "genefill.config_folder"
"""The user's folder of configs and plug-ins, if the command named one."""

WORKING_FOLDER = "genefill.working_folder"
"""Where the relative paths in the run's config start."""

MASK = "genefill.mask"
"""A checksum of the hidden entries. A report never pairs runs that differ in it."""

DESCRIPTION = "mlflow.note.content"
"""Markdown that the dashboard shows on the run's page: a run's notes, or a sweep's leaderboard."""

REPORT = "genefill.report"
"""On a sweep's own run, the path of its report among its artifacts."""

TRUTH = "genefill.truth."
"""With a truth's name after it, the checksum of that truth. Solvers are compared only against the same one."""


def fingerprint_in(key: str) -> str:
    """The part of a `KEY` that all the seeds of a setting share."""
    return key.partition("-")[0]
