"""Describe the datasets, patterns, solvers, scorers and experiments, from their docstrings and YAML files alone."""

import ast
import dataclasses
import inspect
import re
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml

from genefill.runs.hydra.composer import Composer
from genefill.support.errors import Refusal, unknown
from genefill.support.options import HYDRA_KEYS, locate, signature_of

NEEDED = "???"
"""Hydra's mark for a value that the user must give."""

LONGEST_SUMMARY = 120
"""Characters, which is the width of a line of source."""

_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`])")
SECTION = re.compile(r"^(Args|Attributes|Examples?|Returns|Raises):\n((?:(?: .*)?\n)*)", re.MULTILINE)
ARGUMENT = re.compile(r"^    (\w+(?:, \w+)*): (.*(?:\n     .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Option:
    """`meaning` is empty if no docstring gives one. `choices` are the values allowed, if they are few."""

    name: str
    default: Any
    meaning: str
    choices: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Description:
    """One config file.

    Attributes:
        text: The file's leading comment, and then its class's docstring without the lists and examples.
        target: The import path of its class. An experiment has none.
        kinds: The kinds of data that a solver's class takes, unless its options decide them.
        settings: An experiment's YAML, without its leading comment.
    """

    group: str
    name: str
    text: str
    target: str = ""
    options: tuple[Option, ...] = ()
    kinds: tuple[str, ...] = ()
    settings: str = ""


class Catalogue:
    """The packaged configs, and those in the user's `config_dir`."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self._composer = Composer(config_dir)
        self.groups = list(self._composer.choices)

    def summaries(self, group: str) -> dict[str, str]:
        """A line for each name: the start of its file's leading comment, or else of its class's docstring."""
        summaries = {}
        for name in sorted(self._files(group)):
            try:
                text = leading_comment(self._files(group)[name]) or self._docstring(group, name)
            except Refusal as reason:  # One broken plug-in must not hide the others.
                text = f"It can't be used: {reason}"
            summaries[name] = _opening(on_one_line(text.split("\n\n")[0]))
        return summaries

    def describe(self, group: str, name: str) -> Description:
        """Unlike `summaries`, this imports the class."""
        if name not in self._files(group):
            raise unknown(group, name, self._files(group))
        path = self._files(group)[name]
        comment = leading_comment(path)
        if group == "experiment":
            lines = path.read_text(encoding="utf-8").splitlines()
            return Description(group, name, comment, settings="\n".join(lines[len(_comment_lines(path)) :]).strip())

        config = self._composer.choice(group, name)
        target = locate(group, config)
        prose = SECTION.sub("", own_docstring(target) + "\n").replace("``", "`").replace("::\n", ":\n")
        kinds = getattr(target, "kinds", ()) if "kinds" not in config else ()
        return Description(
            group,
            name,
            text=f"{comment}\n\n{prose}".strip(),
            target=config["_target_"],
            options=_options(target, config),
            kinds=kinds if isinstance(kinds, tuple) else (),
        )

    def _files(self, group: str) -> dict[str, Path]:
        if group not in self.groups:
            raise unknown("group", group, self.groups)
        return self._composer.choices[group]

    def _docstring(self, group: str, name: str) -> str:
        if group == "experiment":
            return ""
        config = yaml.safe_load(self._files(group)[name].read_text(encoding="utf-8"))
        if not isinstance(config, dict) or "_target_" not in config:
            config = self._composer.choice(group, name)
        return _docstring_in_source(str(config.get("_target_"))) or own_docstring(locate(group, config))


def _comment_lines(path: Path) -> list[str]:
    return list(takewhile(lambda line: line.startswith("#"), path.read_text(encoding="utf-8").splitlines()))


def leading_comment(path: Path) -> str:
    """Without Hydra's header, `# @package`."""
    lines = [line.lstrip("#").strip() for line in _comment_lines(path)]
    return "\n".join(line for line in lines if not line.startswith("@")).strip()


def _docstring_in_source(target: str) -> str | None:
    """A class's docstring, read without an import, since importing every solver takes seconds."""
    *packages, class_name = re.split("[.:]", target)
    if not packages:
        return None
    folders: Any = None
    if packages[0] == "genefill":  # An editable install isn't on the path that PathFinder searches.
        folders = [str(Path(__file__).parents[2])]
    for package in packages:
        spec = PathFinder.find_spec(package, folders)
        if spec is None or not (spec.origin or "").endswith(".py"):
            return None
        folders = spec.submodule_search_locations or []
        source = Path(str(spec.origin))
    return _docstrings_in(source).get(class_name)


@cache
def _docstrings_in(source: Path) -> dict[str, str | None]:
    try:
        module = ast.parse(source.read_bytes())
    except SyntaxError:  # The import will name the fault.
        return {}
    return {node.name: ast.get_docstring(node) for node in module.body if isinstance(node, ast.ClassDef)}


def own_docstring(target: Any) -> str:
    """A dataclass that has none is given its signature for one, which says nothing new."""
    text = inspect.cleandoc(target.__doc__ or "")
    return "" if text.startswith(f"{getattr(target, '__name__', '')}(") else text


def _options(target: Any, config: dict[str, Any]) -> tuple[Option, ...]:
    """The class's parameters, and then any other keys of the config. The config's value replaces the class's."""
    signature = signature_of(target)
    defaults = {
        name: NEEDED if parameter.default is parameter.empty else parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }
    for field in dataclasses.fields(target) if dataclasses.is_dataclass(target) else ():
        if field.name in defaults and field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    defaults |= {name: value for name, value in config.items() if name not in HYDRA_KEYS}
    meanings = _meanings(target)
    return tuple(
        Option(name, default, meanings.get(name, ""), _choices(signature.types.get(name)))
        for name, default in defaults.items()
    )


def _meanings(target: Any) -> dict[str, str]:
    """What the `Args` of the class, or else of its nearest base, say of each option."""
    meanings: dict[str, str] = {}
    for definition in reversed(getattr(target, "__mro__", [target])):
        sections = dict(SECTION.findall(own_docstring(definition) + "\n"))
        for names, meaning in ARGUMENT.findall(sections.get("Args", "")):
            # A docstring speaks of Python's None, which is null in YAML and on the command line.
            meanings |= dict.fromkeys(names.split(", "), on_one_line(meaning.replace("``None``", "`null`")))
    return meanings


def _choices(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return tuple(choice for part in get_args(annotation) for choice in _choices(part))


def _opening(paragraph: str) -> str:
    """The first sentence, and as many more as fit in a line."""
    opening, *sentences = _SENTENCE_END.split(paragraph)
    for sentence in sentences:
        if len(f"{opening} {sentence}") > LONGEST_SUMMARY:
            break
        opening += f" {sentence}"
    return opening


def on_one_line(text: str) -> str:
    return " ".join(text.replace("``", "`").split())
