"""The manual's `sh` and `python` blocks are run.

Indented commands need a cluster, published data or make, so they are only parsed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill.cli.parser import build_parser
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Random, hide
from genefill.runs.hydra.composer import Composer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

FENCED_BLOCK = re.compile(r"(?:as `(?P<file_name>\S+)`:\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.DOTALL)
"""A block of code, and the name of its file if the text before it says to save it as one."""

INDENTED_COMMAND = re.compile(r"^    genefill (.*)", re.MULTILINE)
LINK_TARGET = re.compile(r"\]\(([^)#]+)")

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def example_files():
    """Writes the map and the network that the manual's examples take as given."""
    dataset = Synthetic(genes=80, symmetric=True).load()
    problem, _ = hide(dataset.problem(), Random(0.2))
    pd.DataFrame(problem.values, dataset.rows, dataset.rows).to_csv("scores.tsv", sep="\t")
    linked_pairs = np.argwhere(dataset.priors["network"].table.toarray())
    pd.DataFrame(dataset.rows.to_numpy()[linked_pairs]).to_csv("ppi.tsv", sep="\t", index=False, header=False)


def run_shell_line(line, cli):
    """A genefill command runs in this process, which is quicker. Any other gets a shell that finds this Python."""
    if line.startswith("genefill"):
        status, output = cli(*shlex.split(line, comments=True)[1:])
        assert status == 0, output
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})


@for_each_page
def test_the_examples_work(page, example_files, cli, monkeypatch):
    # An example with --config-dir adds its folder to the path, and that must not outlast the test.
    monkeypatch.setattr(sys, "path", list(sys.path))
    for block in FENCED_BLOCK.finditer(page.read_text()):
        if block["file_name"]:
            path = Path(block["file_name"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block["code"])
        elif block["language"] == "python":
            exec(block["code"], {})
        elif block["language"] == "sh":
            for line in block["code"].splitlines():
                run_shell_line(line, cli)


@for_each_page
def test_the_indented_commands_parse(page):
    for line in INDENTED_COMMAND.findall(page.read_text()):
        options = build_parser().parse_args(shlex.split(line, comments=True))
        if options.command == "run":
            assert Composer().plan(options.overrides, options.multirun).jobs


@for_each_page
def test_the_links_lead_to_files(page):
    for target in LINK_TARGET.findall(page.read_text()):
        assert (page.parent / target).exists(), target
