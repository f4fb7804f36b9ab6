"""Build a dataset, pattern, solver or scorer from its options, which its type annotations check."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple, cast, get_type_hints

import yaml
from pydantic import BeforeValidator, Field, PydanticUserError, TypeAdapter, ValidationError

from genefill.support.config_folder import config_folders
from genefill.support.errors import Refusal, one_line, unknown

HYDRA_KEYS = {"_target_", "_args_", "_partial_", "_recursive_", "_convert_"}
"""The keys of a config that say how to build it, and are no options. Configs are plain data, so need no converting."""


def _refuse_boolean(value: Any) -> Any:
    """Pydantic would take `true` as the number 1."""
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


_Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[_Finite, Field(gt=0), BeforeValidator(_refuse_boolean)]
NonNegative = Annotated[_Finite, Field(ge=0), BeforeValidator(_refuse_boolean)]
Share = Annotated[_Finite, Field(gt=0, lt=1)]
ShareOrZero = Annotated[_Finite, Field(ge=0, lt=1)]
Finite = Annotated[_Finite, BeforeValidator(_refuse_boolean)]
LogBase = Annotated[_Finite, Field(gt=1)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_refuse_boolean)]
Seed = Annotated[int, Field(ge=0), BeforeValidator(_refuse_boolean)]


def checked(name: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type, or a refusal that names the option."""
    adapter = _adapter(annotation)
    if adapter is None:
        return value
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise Refusal(f"{name}={value!r}: {reason[0].lower()}{reason[1:]}") from None


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    """What checks values of this type. It is None for a plug-in's own type, which the plug-in must check itself."""
    try:
        return TypeAdapter(annotation)
    except PydanticUserError:
        return None


class Signature(NamedTuple):
    """The parameters of a class or a function, and the types of those that are annotated."""

    parameters: Mapping[str, inspect.Parameter]
    types: dict[str, Any]

    def accepts(self, name: str) -> bool:
        takes_any_keyword = any(parameter.kind is parameter.VAR_KEYWORD for parameter in self.parameters.values())
        return takes_any_keyword or name in self.parameters


@cache
def signature_of(target: Callable[..., Any]) -> Signature:
    try:
        types = get_type_hints(target, include_extras=True)
        if isinstance(target, type):
            types |= get_type_hints(target.__init__, include_extras=True)  # type: ignore[misc]
    except NameError:
        # A plug-in may annotate with names that it imports only for type checkers. Its options go unchecked.
        types = {}
    try:
        return Signature(inspect.signature(target, annotation_format=Format.FORWARDREF).parameters, types)
    except ValueError:
        # A function written in C may have no signature, and then checks its arguments itself.
        return Signature({"options": inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)}, {})


def locate(group: str, config: Mapping[str, Any]) -> Any:
    """The class that a config's `_target_` names."""
    if "_target_" not in config:
        raise Refusal(f"the {group} config needs `_target_`, the import path of its class")
    try:
        return resolve_name(config["_target_"])
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise Refusal(f"can't import {group} {config['_target_']}: {one_line(error)}") from None


def option_names(group: str, config: Mapping[str, Any]) -> set[str]:
    """The options that a config sets, and those that its class takes besides."""
    parameters = signature_of(locate(group, config)).parameters
    return {*parameters, *config} - HYDRA_KEYS


def takes_option(group: str, config: Mapping[str, Any], name: str) -> bool:
    """Whether `build` accepts this key in the config."""
    return name in HYDRA_KEYS or signature_of(locate(group, config)).accepts(name)


def build(group: str, config: Mapping[str, Any]) -> Any:
    """Call the config's `_target_` with its other keys. `group` names the options in refusals.

    As in Hydra, an option that has a `_target_` of its own is built first, unless `_recursive_` is false. `_args_`
    are passed by position, and with `_partial_` the call is left for later. A class that builds some of its options
    itself lists them in `takes_configs`.
    """
    target = locate(group, config)
    signature = signature_of(target)
    options = {name: value for name, value in config.items() if name not in HYDRA_KEYS}
    for name, value in options.items():
        if not signature.accepts(name):
            raise unknown(f"{group} option", name, signature.parameters)
        if config.get("_recursive_", True) and name not in getattr(target, "takes_configs", ()):
            options[name] = _with_targets_built(f"{group}.{name}", value)
        if name in signature.types:
            options[name] = checked(f"{group}.{name}", options[name], signature.types[name])
    arguments = _with_targets_built(group, config.get("_args_", []))
    if config.get("_partial_"):
        return partial(target, *arguments, **options)
    return target(*arguments, **options)


def _with_targets_built(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_with_targets_built(name, item) for item in value]
    if not isinstance(value, dict):
        return value
    if "_target_" in value:
        return build(name, value)
    return {key: _with_targets_built(f"{name}.{key}", item) for key, item in value.items()}


@cache
def packaged_configs(group: str) -> dict[str, dict[str, Any]]:
    """The `_target_` and default options in each YAML file of one of the package's config groups, by name."""
    configs = {}
    for path in sorted((files("genefill.conf") / group).iterdir(), key=lambda path: path.name):
        if path.name.endswith(".yaml"):
            configs[path.name.removesuffix(".yaml")] = yaml.safe_load(path.read_text(encoding="utf-8"))
    return configs


def named_config(group: str, name: str) -> dict[str, Any]:
    """The config of this name in the user's folder, or else in the package."""
    for folder in config_folders():
        path = folder / group / f"{name}.yaml"
        if path.is_file():
            return _read_config(group, path)
    known = [path.stem for folder in config_folders() for path in (folder / group).glob("*.yaml")]
    raise unknown(group, name, set(known))


def _read_config(group: str, path: Path) -> dict[str, Any]:
    """With the configs that its `defaults` name merged under it, and its interpolations resolved."""
    text = path.read_text(encoding="utf-8")
    config = yaml.safe_load(text) or {}
    if "defaults" not in config and "${" not in text:
        return config
    from omegaconf import OmegaConf  # slow to import, and a plain config has no need of it

    names = [name for name in config.pop("defaults", []) if name != "_self_"]
    if not all(isinstance(name, str) for name in names):
        raise Refusal(f"{path}: where a {group} is given by its name, its `defaults` can list only other names")
    bases = [named_config(group, name.removeprefix(f"/{group}/").partition("@")[0]) for name in names]
    return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.merge(*bases, config), resolve=True))
