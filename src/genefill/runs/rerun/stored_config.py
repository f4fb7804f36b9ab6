"""A recorded run's config, as this version of genefill can run it."""

import ast
from collections.abc import Mapping
from typing import Any

import yaml

from genefill.runs.job import GROUPS
from genefill.support.errors import Refusal
from genefill.support.options import locate, packaged_configs, signature_of, takes_option
from genefill.tracking import tag_names
from genefill.tracking.lookup import FoundRun


def stored_config(found: FoundRun) -> tuple[dict[str, Any], list[str]]:
    """The config, and notes on what had to change in it. Nothing is imported but genefill's own classes."""
    _check_is_one_job(found)
    notes = []
    text = found.artifact_text("config.yaml")
    if text is None:
        config = _from_params(found.run.data.params, found.run.data.tags)
        notes.append("the run has no config.yaml, so its config was rebuilt from its parameters")
    else:
        config = yaml.safe_load(text)

    for group in GROUPS:
        notes += _bring_up_to_date(config[group], group, key=group)
    for name, scorer in config.setdefault("scorer", {}).items():
        notes += _bring_up_to_date(scorer, "scorer", key=f"scorer.{name}")
    return config, notes


def _check_is_one_job(found: FoundRun) -> None:
    run = found.run
    start = f"run {run.info.run_id}"
    if tag_names.SWEEP in run.data.tags:
        raise Refusal(f"{start} is a sweep; rerun one of its children, or give its command again with resume=false")
    if "dataset.path" in run.data.params and "dataset._target_" not in run.data.params:
        raise Refusal(f"{start} is a fill, and its flags aren't all recorded; repeat it with `genefill complete`")
    if not all(f"genefill.{group}" in run.data.tags for group in GROUPS) or "seed" not in run.data.params:
        raise Refusal(f"{start} has no config of genefill's to repeat")


def _from_params(params: Mapping[str, str], tags: Mapping[str, str]) -> dict[str, Any]:
    """Undo the flattening. An empty mapping left no parameter, and so gets its option's default."""
    config: dict[str, Any] = {group: {} for group in GROUPS}
    names = {(f"{group}.name", tags[f"genefill.{group}"]) for group in GROUPS}
    for key, text in params.items():
        *owners, option = key.split(".")
        if key.startswith("chosen.") or (key, text) in names:
            continue
        owner = config
        for name in owners:
            owner = owner.setdefault(name, {})
        owner[option] = _value_of(text)
    return config


def _value_of(text: str) -> Any:
    """A parameter is its value's `str`. One that a Python literal doesn't give back, such as 2024_01, was text."""
    if text in ("inf", "-inf", "nan"):
        return float(text)
    try:
        value = ast.literal_eval(text)
    except ValueError, SyntaxError:
        return text
    return value if str(value) == text else text


def _bring_up_to_date(config: dict[str, Any], group: str, key: str) -> list[str]:
    """Point a config of genefill's own at where its class is now, and give it the options that the class has now."""
    own_configs = filter(_is_genefills, packaged_configs(group).values())
    same_class = [other for other in own_configs if _class_of(other) == _class_of(config)]
    if not _is_genefills(config) or not same_class:
        return []
    config["_target_"] = same_class[0]["_target_"]

    notes = []
    for option in [option for option in config if not takes_option(key, config, option)]:
        notes.append(f"{key}.{option}={config.pop(option)} is no longer an option, so the rerun is without it")
    # A report would else tell the rerun from new runs, whose files list these defaults.
    parameters = signature_of(locate(key, config)).parameters
    for option, parameter in parameters.items():
        if all(option in other and other[option] == parameter.default for other in same_class):
            config.setdefault(option, parameter.default)
    return notes


def _is_genefills(config: Mapping[str, Any]) -> bool:
    return str(config.get("_target_")).startswith("genefill.")


def _class_of(config: Mapping[str, Any]) -> str:
    return str(config.get("_target_")).rpartition(".")[2]
