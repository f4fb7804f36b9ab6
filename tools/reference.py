"""Write docs/reference/ from the argument parser, the YAML configs and the docstrings. `make reference` runs this.

The configs are read by the catalogue that `genefill list` uses, so the two always agree.
"""

import argparse
import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

import genefill
from genefill.cli.list import as_typed, explanation
from genefill.cli.parser import build_parser
from genefill.runs.catalogue import (
    ARGUMENT,
    SECTION,
    Catalogue,
    Description,
    leading_comment,
    on_one_line,
    own_docstring,
)
from genefill.runs.hydra.composer import Composer
from genefill.solvers.registry import PEER
from genefill.support.options import packaged_configs

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs" / "reference"
NOTICE = "<!-- `make reference` writes this page from the code. Change the docstring, help text or YAML instead. -->"
UNDESCRIBED = "**No description.**"
"""Stands wherever the code gives no meaning. A test fails on it."""

USERS_HYDRA_KEYS = {"hydra.sweep.dir"}
"""The other keys under `hydra` in config.yaml only turn Hydra's own behaviour off."""

RETURNED_TYPES = ["genefill.filling.assessment.Assessment", "genefill.runs.pipeline.Result"]
PLUG_IN_TYPES = [
    "genefill.solvers.base.Solver",
    "genefill.missingness.Pattern",
    "genefill.scoring.base.Scorer",
    "genefill.scoring.base.Trial",
    "genefill.scoring.base.Scores",
]
"""Users meet these two lists of classes, though `genefill` doesn't export them."""


class Group(NamedTuple):
    page: str
    title: str
    introduction: str


GROUPS = {
    "dataset": Group(
        "datasets.md",
        "Datasets",
        "Choose one and set its options as in `genefill run dataset=synthetic dataset.genes=100`.\n"
        "[Datasets and credits](../datasets.md) says where the published ones come from.",
    ),
    "missingness": Group(
        "patterns.md",
        "Patterns of missing values",
        "A pattern says which entries a run hides from the solver. Choose one and set its options as in\n"
        "`genefill run missingness=cross missingness.fraction=0.2`. [Methods](../methods.md#patterns) compares them.",
    ),
    "solver": Group(
        "solvers.md",
        "Solvers",
        "An option has the same name in all three interfaces:\n\n"
        "- `genefill complete scores.tsv --solver knn --set neighbours=5`\n"
        "- `genefill run solver=knn solver.neighbours=5`\n"
        '- `genefill.complete(scores, solver="knn", neighbours=5)`, where `null` is written `None`\n\n'
        "[Choosing a method](../choosing.md) says which to use, and [Methods](../methods.md) where each departs from\n"
        "its paper. The descriptions name other solvers by their classes, which the table gives.",
    ),
    "scorer": Group(
        "scorers.md",
        "Scorers",
        "These run only on request, as in `genefill run 'scorer=[rounds]' scorer.rounds.rounds=5`.\n"
        "[Methods](../methods.md#scores) lists their metrics, and those that every run gets without asking.",
    ),
    "experiment": Group(
        "experiments.md",
        "Experiments",
        "An experiment is a file of settings with a sweep. Run one as in `genefill run experiment=five_papers`.\n"
        "[Runs, sweeps and clusters](../sweeps.md#experiments) explains the files.",
    ),
}


class PlainComposer(Composer):
    """Takes each packaged config as it is written. Composing it is slow, and would resolve environment variables."""

    def choice(self, group: str, name: str, *_: Any) -> dict[str, Any]:
        return packaged_configs(group)[name]


class PackagedCatalogue(Catalogue):
    def __init__(self) -> None:
        self._composer = PlainComposer()
        self.groups = list(self._composer.choices)

    def describe(self, group: str, name: str) -> Description:
        """A solver's comment only sums up its docstring, and the page's table has it. A peer has nothing else."""
        description = super().describe(group, name)
        comment = leading_comment(self._files(group)[name])
        if comment and (group == "missingness" or name == "file"):  # The docstring opens with the same in other words.
            _, _, details = description.text.removeprefix(comment).strip().partition("\n\n")
            return replace(description, text=f"{comment}\n\n{details}".strip())
        if group != "solver":
            return description
        text = comment if name.startswith(PEER) else description.text.removeprefix(comment)
        return replace(description, text=text)


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    catalogue = PackagedCatalogue()
    blocks = {"README.md": index_page(), "commands.md": commands_page(build_parser()), "config.md": config_page()}
    blocks |= {GROUPS[group].page: group_page(catalogue, group) for group in catalogue.groups}
    blocks["python.md"] = python_page()
    return {name: "\n\n".join([NOTICE, *filter(None, page)]) + "\n" for name, page in blocks.items()}


def index_page() -> Iterator[str]:
    yield "# Reference"
    yield (
        "These pages list everything that can be called or set. They are generated from the code, and a test keeps\n"
        "them equal to it. [Terms](../terms.md) defines the words that they use."
    )
    rows = [
        ["[Commands](commands.md)", "Every command and flag.", "`genefill COMMAND --help`"],
        ["[The config](config.md)", "The top-level keys of a run.", "`genefill run --cfg job`"],
    ]
    for name, group in GROUPS.items():
        rows.append([f"[{group.title}]({group.page})", f"Every value of `{name}=`.", f"`genefill list {name} [NAME]`"])
    rows.append(["[Python](python.md)", "Every public function and class.", "`help(genefill.fit)`"])
    yield table(["page", "what it lists", "in a terminal"], rows)


# Commands


def commands_page(parser: argparse.ArgumentParser) -> Iterator[str]:
    """argparse has no public way to list a parser's arguments, and its own help depends on the terminal."""
    (subparsers,) = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
    commands = subparsers.choices
    yield "# Commands"
    summaries = {f"genefill {name}": sentence(command.description) for name, command in commands.items()}
    yield table(["command", "what it does"], [[link(name), summary] for name, summary in summaries.items()])
    yield "A `KEY=VALUE` argument sets a key of [the config](config.md). Every command takes `--help`."
    for name, command in commands.items():
        yield f"## genefill {name}"
        yield f"{sentence(command.description)} For example:"
        yield fenced(command.epilog.removeprefix("example: "))
        general = [*command._positionals._group_actions, *command._optionals._group_actions]
        yield arguments_table(general)
        for group in command._action_groups:
            if group not in (command._positionals, command._optionals):
                yield f"### Flags for {group.title}"
                yield arguments_table(group._group_actions)


def arguments_table(actions: Iterable[argparse.Action]) -> str:
    rows = [[code(usage_of(action)), help_of(action)] for action in actions if action.dest != "help"]
    return table(["argument", "meaning"], rows)


def usage_of(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else str(action.metavar or action.dest.upper())
    if not action.option_strings:
        return {"?": f"[{value}]", "*": f"[{value} ...]"}.get(action.nargs, value)
    flags = ", ".join(sorted(action.option_strings, key=len))
    return flags if action.nargs == 0 else f"{flags} {value}"


def help_of(action: argparse.Action) -> str:
    """A help text that gives only the default doesn't say what the flag is for."""
    if not action.help or action.help.startswith("default"):
        return UNDESCRIBED
    return sentence(action.help % vars(action))


# Configs


def config_page() -> Iterator[str]:
    text = (ROOT / "conf" / "config.yaml").read_text(encoding="utf-8")
    lines = text.splitlines()
    yield "# The config"
    yield (
        "A run is described by these keys. Set them on the command line, as in `genefill run solver=lls seed=3`, or\n"
        "in an experiment's file. [Runs, sweeps and clusters](../sweeps.md) has Hydra's keys for launchers."
    )
    rows = []
    for key, value in leaves(yaml.compose(text)):
        name = key.removeprefix("defaults.")
        if name.startswith("hydra.") and name not in USERS_HYDRA_KEYS:
            continue
        above = reversed(lines[: value.start_mark.line])
        comment = list(takewhile(lambda line: line.lstrip().startswith("#"), above))
        meaning = " ".join(line.lstrip("# ") for line in reversed(comment))
        default = text[value.start_mark.index : value.end_mark.index]
        label = f"[`{name}`]({GROUPS[name].page})" if name in GROUPS else code(name)
        rows.append([label, code(default), described(meaning)])
    yield table(["key", "default", "meaning"], rows)


def leaves(mapping: yaml.Node, prefix: str = "") -> Iterator[tuple[str, yaml.Node]]:
    """Each value with its dotted key. Unlike loaded values, nodes know their lines, and so their comments."""
    for key, value in mapping.value:
        if key.value == "defaults":
            for entry in value.value:
                if isinstance(entry, yaml.MappingNode):
                    yield from leaves(entry, "defaults.")
        elif isinstance(value, yaml.MappingNode):
            yield from leaves(value, f"{prefix}{key.value}.")
        else:
            yield f"{prefix}{key.value}", value


def group_page(catalogue: Catalogue, group: str) -> Iterator[str]:
    summaries = catalogue.summaries(group)
    descriptions = [catalogue.describe(group, name) for name in summaries]
    yield f"# {GROUPS[group].title}"
    yield GROUPS[group].introduction
    headings = ["name", "what it is"]
    rows = [[link(name), described(summary)] for name, summary in summaries.items()]
    if group == "solver":
        headings.append("class")
        rows = [[*row, code(class_name(item.target))] for row, item in zip(rows, descriptions, strict=True)]
    yield table(headings, rows)
    for description in descriptions:
        yield f"## {description.name}"
        yield from peer_section(description) if description.name.startswith(PEER) else config_section(description)


def config_section(description: Description) -> Iterator[str]:
    yield prose(description.text)
    if description.settings:
        yield fenced(description.settings, "yaml")
        return
    if description.kinds:
        yield f"The kinds of data that it takes: {', '.join(map(code, description.kinds))}."
    rows = [
        [code(option.name), code(as_typed(option.default)), described(option.meaning and explanation(option))]
        for option in description.options
    ]
    yield table(["option", "default", "meaning"], rows)


def peer_section(description: Description) -> Iterator[str]:
    """A peer is an adapter with some settings, and the adapter's own section explains those."""
    adapter = class_name(description.target).lower()
    yield prose(description.text)
    yield f"It is {link(adapter)} with these settings:"
    settings = {key: value for key, value in packaged_configs("solver")[description.name].items() if key != "_target_"}
    yield fenced(yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=110), "yaml")


def class_name(target: str) -> str:
    return target.rpartition(".")[2]


# Python


def python_page() -> Iterator[str]:
    exported = [f"genefill.{name}" for name in genefill.__all__]
    parts = {
        "Functions": [name for name in exported if inspect.isfunction(named(name))],
        "Classes": [name for name in exported if inspect.isclass(named(name))] + RETURNED_TYPES,
        "For plug-ins": PLUG_IN_TYPES + [name for module in exported for name in names_in(module)],
    }
    yield "# Python"
    yield "`import genefill` is enough for the names that it exports. [Extending](../extending.md) shows the plug-ins."
    names = [name for part in parts.values() for name in part]
    first_lines = [on_one_line(own_docstring(named(name)).partition("\n\n")[0]) for name in names]
    rows = [[link(python_heading(name)), described(line)] for name, line in zip(names, first_lines, strict=True)]
    yield table(["name", "what it is"], rows)
    for title, part in parts.items():
        yield f"## {title}"
        for name in part:
            yield f"### {python_heading(name)}"
            yield from python_section(name, named(name))


def python_heading(name: str) -> str:
    """A class is marked as one, or `genefill.Fit` and `genefill.fit` would have one anchor."""
    return f"class {name}" if inspect.isclass(named(name)) else name


def named(name: str) -> Any:
    """Its module's attribute, even where a submodule has the same name, as with `validation.folds`."""
    module_name, _, attribute = name.rpartition(".")
    return getattr(import_module(module_name), attribute)


def names_in(module_name: str) -> list[str]:
    """What a module exports, or else the public functions that it defines. Anything but a module has no names."""
    module = named(module_name)
    if not inspect.ismodule(module):
        return []
    functions = inspect.getmembers(module, inspect.isfunction)
    defined = [name for name, function in functions if function.__module__ == module_name and name[0] != "_"]
    return [f"{module_name}.{name}" for name in getattr(module, "__all__", defined)]


def python_section(name: str, target: Any) -> Iterator[str]:
    if inspect.isfunction(target) or "Args" in sections_of(target):
        yield fenced(signature_text(name, target))
    yield from docstring_blocks(target)
    if not inspect.isclass(target):
        return
    for member_name, member in members_of(target).items():
        if callable(member):
            yield f"#### {class_name(name)}.{member_name}"
            yield fenced(signature_text(member_name, member))
        else:
            yield f"#### {class_name(name)}.{member_name} (a property)"
        yield from docstring_blocks(member)


def members_of(target: type) -> dict[str, Any]:
    """The public methods and properties that have a docstring, and those that a protocol asks for."""
    members = {}
    for owner in own_classes(target):
        for name in vars(owner):
            member = getattr(target, name, None)
            # Libraries add members too, as scikit-learn's mixins and `NamedTuple` do.
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            is_ours = inspect.isroutine(function) and function.__module__ == owner.__module__
            is_required = getattr(target, "_is_protocol", False) and callable(member)
            if is_ours and not name.startswith("_") and (member.__doc__ or is_required):
                members[name] = member
    return members


def own_classes(target: Any) -> list[Any]:
    """A class's bases in genefill, and then itself. A function has only itself."""
    if not inspect.isclass(target):
        return [target]
    return [owner for owner in reversed(target.__mro__) if owner.__module__.startswith("genefill")]


def sections_of(target: Any) -> dict[str, str]:
    return dict(SECTION.findall(own_docstring(target) + "\n"))


def docstring_blocks(target: Any) -> Iterator[str]:
    yield prose(SECTION.sub("", own_docstring(target) + "\n"))
    sections = sections_of(target)
    if "Args" in sections:
        yield meanings_table("argument", sections["Args"], parameters_of(target))
    attributes = "".join(sections_of(owner).get("Attributes", "").rstrip() + "\n" for owner in own_classes(target))
    if attributes.strip():
        fields = getattr(target, "__dataclass_fields__", None) or getattr(target, "_fields", ())
        yield meanings_table("attribute", attributes, fields)
    for title, text in sections.items():
        if title.startswith("Example"):
            yield fenced(textwrap.dedent(text), "pycon")
        elif title not in ("Args", "Attributes"):
            yield f"**{title}.** {escaped(on_one_line(text))}"


def meanings_table(heading: str, section: str, expected: Iterable[str]) -> str:
    """A row for each entry of a docstring's section, and one for each expected name that it leaves out."""
    entries = [(names.split(", "), meaning) for names, meaning in ARGUMENT.findall(section)]
    covered = {name for names, _ in entries for name in names}
    entries += [([name], "") for name in expected if name not in covered]
    rows = [[", ".join(map(code, names)), described(on_one_line(meaning))] for names, meaning in entries]
    return table([heading, "meaning"], rows)


def parameters_of(target: Any) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(target, annotation_format=Format.STRING).parameters
    return {name: parameter for name, parameter in parameters.items() if name != "self"}


def signature_text(name: str, target: Any) -> str:
    """Without annotations, most of which are `Any` or names that are private to the package."""
    parameters = [parameter.replace(annotation=parameter.empty) for parameter in parameters_of(target).values()]
    return f"{name}{inspect.Signature(parameters)}"


# Markdown


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """It is empty if there are no rows."""
    rows = list(rows)
    if not rows:
        return ""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def prose(text: str) -> str:
    """A docstring's paragraphs. Those that are indented, as equations are, keep their layout."""
    blocks = []
    for paragraph in re.split(r"\n{2,}", text.strip().replace("``", "`").replace("::\n", ":\n")):
        heading, _, items = paragraph.partition(":\n")
        if paragraph.startswith(" "):
            blocks.append(fenced(textwrap.dedent(paragraph)))
        elif items.lstrip().startswith("- "):
            blocks += [f"{escaped(heading)}:", escaped(textwrap.dedent(items))]
        elif ARGUMENT.match(items):
            blocks += [f"{escaped(heading)}:", meanings_table("name", items, expected=())]
        else:
            blocks.append(escaped(paragraph))
    return "\n\n".join(blocks)


def escaped(text: str) -> str:
    """Outside code and an *emphasised* word, what would start emphasis, a tag or mathematics gets a backslash."""
    return re.sub(r"(`[^`]*`|\*\w+\*)|[*<$]", lambda match: match[1] or f"\\{match[0]}", text)


def described(meaning: str) -> str:
    return escaped(meaning) or UNDESCRIBED


def sentence(phrase: str) -> str:
    return escaped(f"{phrase[0].upper()}{phrase[1:]}.")


def code(text: str) -> str:
    return f"`{text}`"


def link(heading: str) -> str:
    """To a heading of the same page, by the anchor that GitHub gives it."""
    anchor = heading.lower().replace(" ", "-").replace(".", "")
    return f"[{code(heading)}](#{anchor})"


def fenced(text: str, language: str = "text") -> str:
    return f"```{language}\n{text.strip()}\n```"


def main() -> None:
    generated = pages()
    FOLDER.mkdir(exist_ok=True)
    for path in FOLDER.glob("*.md"):
        if path.name not in generated:
            path.unlink()
    for name, text in generated.items():
        (FOLDER / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
