"""The manual's `sh` and `python` blocks are run.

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

import numpy as np
import pandas as pd
import pytest

from genefill.cli.parser import build_parser
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Random, hide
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


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def example_files():
    """Copies examples/, and writes the map and the network that other pages take to be the reader's own files."""
    shutil.copytree(EXAMPLES, "examples")
    dataset = Synthetic(genes=80, symmetric=True).load()
    problem, _ = hide(dataset.problem(), Random(0.2))
    pd.DataFrame(problem.values, dataset.rows, dataset.rows).to_csv("scores.tsv", sep="\t")
    linked_pairs = np.argwhere(dataset.priors["network"].table.toarray())
    pd.DataFrame(dataset.rows.to_numpy()[linked_pairs]).to_csv("ppi.tsv", sep="\t", index=False, header=False)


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
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


@for_each(WRITTEN_PAGES)
def test_the_examples_work(page, example_files, cli, monkeypatch):
    # An example with --config-dir adds its folder to the path, and that must not outlast the test.
    monkeypatch.setattr(sys, "path", list(sys.path))
    # A page's Python blocks build on one another, as in a notebook.
    variables = {}
    for block in FENCED_BLOCK.finditer(page.read_text()):
        if block["file_name"]:
            path = Path(block["file_name"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block["code"])
        elif block["language"] == "python":
            exec(block["code"], variables)
        elif block["language"] == "sh":
            for line in block["code"].splitlines():
                run_shell_line(line, cli)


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
