"""`genefill run --cfg job`: the composed config as YAML."""

from typing import Any

import yaml

from genefill.runs.job import Job
from genefill.tracking import location


def as_yaml(jobs: list[Job]) -> str:
    """A document for each setting. The runs of a sweep that differ only in seed share one, which lists their seeds."""
    jobs_by_setting: dict[str, list[Job]] = {}
    for job in jobs:
        jobs_by_setting.setdefault(repr(_shown(job) | {"seed": None}), []).append(job)

    documents = []
    for repeats in jobs_by_setting.values():
        config = _shown(repeats[0])
        if len(repeats) > 1:
            config["seed"] = [job.config["seed"] for job in repeats]
        documents.append(config)
    text = yaml.dump_all(documents, Dumper=_ListsOnOneLine, sort_keys=False, allow_unicode=True, width=120)
    return text if len(jobs) == 1 else f"# {len(jobs):,} runs\n{text}"


def _shown(job: Job) -> dict[str, Any]:
    tracking = {"uri": location.shown(location.resolved(job.uri)), "experiment": job.experiment}
    return job.params | {"figures": job.figures, "time_limit": job.time_limit, "tracking": tracking}


class _ListsOnOneLine(yaml.SafeDumper):
    """Thirty seeds would else take thirty lines."""

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        return super().represent_sequence(tag, sequence, flow_style=True)
