"""The manual's `sh` and `python` blocks are run. Indented commands need a cluster, published data or make."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill.cli.parser import build_parser as _parser
from genefill.datasets.synthetic import Synthetic
from genefill.missingness import Random, hide
from genefill.runs.hydra.composer import Composer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    dataset = Synthetic(genes=80, symmetric=True).load()
    pd.DataFrame(hide(dataset.problem(), Random(0.2))[0].values, dataset.rows, dataset.rows).to_csv(
        "scores.tsv", sep="\t"
    )
    pd.DataFrame(dataset.rows.to_numpy()[np.argwhere(dataset.priors["network"].table.toarray())]).to_csv(
        "ppi.tsv", sep="\t", index=False, header=False
    )
    text = page.read_text()

    for name, language, block in re.findall(r"(?:as `(\S+)`:\n\n)?```(\w+)\n(.*?)```", text, re.S):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(block)
        elif language == "python":
            exec(block, {})
        for line in block.splitlines() * (language == "sh"):
            if line.startswith("genefill"):
                status, said = cli(*shlex.split(line, comments=True)[1:])
                assert status == 0, said
            else:
                path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
                subprocess.run(line, shell=True, check=True, env=os.environ | {"PATH": path})

    for line in re.findall(r"^    genefill (.*)", text, re.M):
        options = _parser().parse_args(shlex.split(line, comments=True))
        assert options.command != "run" or Composer().plan(options.overrides, options.multirun).jobs
    for target in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / target).exists(), target
