"""The manual's `sh` and `python` blocks are run, and a `text` block that follows one must be among what it prints.

That check covers the words and the order of the lines, but not their figures.

Indented commands need a cluster, published data or make, so they are only parsed. The reference is generated
from docstrings, whose examples are run as doctests, so only its links are checked here.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from genefill.cli.parser import build_parser
from genefill.runs.hydra.composer import Composer

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WRITTEN_PAGES = [page for page in PAGES if page.parent.name != "reference"]

FENCED_BLOCK = re.compile(r"(?:as `(?P<file_name>\S+)`:\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.DOTALL)
"""A block of code, and the name of its file if the text before it says to save it as one."""

INDENTED_COMMAND = re.compile(r"^    genefill (.*)", re.MULTILINE)
LINK_TARGET = re.compile(r"\]\(([^)\s]+)\)")
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
FIGURE = re.compile(r"\b[0-9a-f]{32}\b|-?\d[\d,.]*(e[-+]\d+)?")
"""A run's id or a number. Their digits may differ between machines."""


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def example_files():
    shutil.copytree(EXAMPLES, "examples")


def prose_of(page):
    return FENCED_BLOCK.sub("", page.read_text())


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings. It numbers those that repeat."""
    anchors = set()
    times_seen = Counter()
    for heading in HEADING.findall(prose_of(page)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        anchors.add(f"{anchor}-{times_seen[anchor]}" if times_seen[anchor] else anchor)
        times_seen[anchor] += 1
    return anchors


def run_shell_line(line, cli):
    """A genefill command runs in this process, which is quicker. Any other gets a shell that finds this Python."""
    if line.startswith("genefill"):
        status, output = cli(*shlex.split(line, comments=True)[1:])
        assert status == 0, output
        return output
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(line, shell=True, text=True, env=os.environ | {"PATH": path})


def wording_of(output):
    """Its lines, less their figures and their spacing."""
    return [" ".join(FIGURE.sub("#", line).split()) for line in output.splitlines() if line.strip()]


def assert_shown_in_order(shown, printed):
    remaining = wording_of(printed)
    for line in wording_of(shown):
        assert line in remaining, printed
        remaining = remaining[remaining.index(line) + 1 :]


@for_each(WRITTEN_PAGES)
def test_the_examples_work(page, example_files, cli, capsys, monkeypatch):
    # An example with --config-dir adds its folder to the path, and that must not outlast the test.
    monkeypatch.setattr(sys, "path", list(sys.path))
    # A page's Python blocks build on one another, as in a notebook.
    variables = {}
    for section in page.read_text().split("\n## "):
        printed = None
        for block in FENCED_BLOCK.finditer(section):
            if block["file_name"]:
                path = Path(block["file_name"])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block["code"])
            elif block["language"] == "python":
                exec(block["code"], variables)
                printed = capsys.readouterr().out
            elif block["language"] == "sh":
                printed = "".join(run_shell_line(line, cli) for line in block["code"].splitlines())
            elif block["language"] == "text" and printed is not None:
                assert_shown_in_order(block["code"], printed)


@for_each(WRITTEN_PAGES)
def test_the_indented_commands_parse(page):
    for line in INDENTED_COMMAND.findall(page.read_text()):
        options = build_parser().parse_args(shlex.split(line, comments=True))
        if options.command == "run":
            assert Composer().plan(options.overrides, options.multirun).jobs


@for_each(PAGES)
def test_the_links_lead_to_files_and_headings(page):
    broken = []
    for target in LINK_TARGET.findall(prose_of(page)):
        file_name, _, anchor = target.partition("#")
        linked = page.parent / file_name if file_name else page
        if not linked.exists() or (anchor and anchor not in anchors_of(linked)):
            broken.append(target)
    assert not broken


def test_the_example_files_are_what_their_script_writes():
    shutil.copy(EXAMPLES / "generate.py", ".")
    runpy.run_path("generate.py", run_name="__main__")
    written = {path.name: path.read_text() for path in Path().glob("*.tsv")}
    assert written == {path.name: path.read_text() for path in EXAMPLES.glob("*.tsv")}


def test_the_command_of_make_run_plans_the_five_papers():
    command = re.search(r"^run:.*\n\t\S+genefill (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    options = build_parser().parse_args(shlex.split(command))
    jobs = Composer().plan(options.overrides, options.multirun).jobs
    assert {job.names["solver"] for job in jobs} >= {"soft_impute", "ngmc", "nnscb", "mcimpute", "lp_slgn"}
