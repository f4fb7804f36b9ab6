"""Build a dataset, pattern, solver or scorer from its options, which its type annotations check."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, get_type_hints

from pydantic import BeforeValidator, Field, PydanticUserError, TypeAdapter, ValidationError

from genefill.support.errors import Refusal, one_line, unknown


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


_Real = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[_Real, Field(gt=0), BeforeValidator(_number)]
NonNegative = Annotated[_Real, Field(ge=0), BeforeValidator(_number)]
Share = Annotated[_Real, Field(gt=0, lt=1)]
LogBase = Annotated[_Real, Field(gt=1)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_number)]
Seed = Annotated[int, Field(ge=0), BeforeValidator(_number)]


def checked(name: str, value: Any, annotation: Any) -> Any:
    """`value` as the annotated type, or a refusal that names the option."""
    adapter = _adapter(annotation)
    try:
        return adapter.validate_python(value) if adapter else value
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise Refusal(f"{name}={value!r}: {reason[0].lower()}{reason[1:]}") from None


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    try:
        return TypeAdapter(annotation)
    except PydanticUserError:  # a plug-in's own type, which is its own to check
        return None


@cache
def _signature(target: Callable[..., Any]) -> tuple[Mapping[str, inspect.Parameter], dict[str, Any]]:
    annotated = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
    try:
        hints = get_type_hints(target, include_extras=True) | get_type_hints(annotated, include_extras=True)
    except NameError:  # names that a plug-in imports only for type checkers
        hints = {}
    return inspect.signature(target).parameters, hints


def locate(group: str, config: Mapping[str, Any]) -> Any:
    """The class that a config's `_target_` names."""
    if "_target_" not in config:
        raise Refusal(f"the {group} config needs `_target_`, the import path of its class")
    try:
        return resolve_name(config["_target_"])
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise Refusal(f"can't import {group} {config['_target_']}: {one_line(error)}") from None


def import_from(folder: Path | None) -> None:
    """Let `_target_` name a module in the user's config folder."""
    if folder and str(folder) not in sys.path:
        sys.path.append(str(folder))


def option_names(group: str, config: Mapping[str, Any]) -> set[str]:
    return {*_signature(locate(group, config))[0], *config} - {"_target_"}


def build(group: str, config: Mapping[str, Any]) -> Any:
    """Call the config's `_target_` with its other keys. `group` names the options in refusals."""
    target = locate(group, config)
    parameters, hints = _signature(target)
    options = {name: value for name, value in config.items() if name != "_target_"}
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name, value in options.items():
        if name not in parameters and not takes_any:
            raise unknown(f"{group} option", name, parameters)
        if name in hints:
            options[name] = checked(f"{group}.{name}", value, hints[name])
    return target(**options)
