"""What the messages advise exists and works as typed, and printing them never fails."""

import argparse
import ast
import io
import re
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genefill
from genefill.cli.main import main
from genefill.cli.parser import build_parser, with_values_attached
from genefill.io.file import File

SOURCE = Path(genefill.__file__).parent


def messages():
    """Each piece of text in the source, apart from docstrings and the lists that make other programs' commands."""
    for path in SOURCE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {word for node in nodes if isinstance(node, ast.List) for word in node.elts}
        for node in nodes:
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
                yield node.value


def test_every_flag_and_option_that_a_message_names_exists():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    flags = {flag for command in commands.choices.values() for flag in command._option_string_actions}
    text = "\n".join(messages())
    advised = set(re.findall(r"(?<![\w(-])--[a-z][a-z-]+", text))
    assert "--annotation-column" in advised
    assert advised <= flags

    choices = {flag: action.choices for flag, action in commands.choices["complete"]._option_string_actions.items()}
    for flag, value in re.findall(r"(?:say|use) (--[a-z-]+) ([a-z]+)", text):
        assert not choices.get(flag) or value in choices[flag]

    options = set(re.findall(r"(?<=[ (])dataset\.([a-z_]+)", text))
    assert "columns" in options
    assert options <= {field.name for field in fields(File)}


@pytest.mark.parametrize("value", ["-Inf", "-999", "-1e9", "-", "--", "-log10 p"])
def test_a_value_may_start_with_a_dash(value):
    words = ["complete", "m.tsv", "--missing", value, "--negative", "-2.5e0", "--force"]
    options = build_parser().parse_args(with_values_attached(words))
    assert (options.missing, options.negative, options.force) == ([value], -2.5, True)


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    values = random.normal(size=(30, 2)) @ random.normal(size=(2, 8))
    genes = pd.Index([f"gene{number}Δ" for number in range(30)], name="gene")
    return pd.DataFrame(values, genes, [f"Area {number}" for number in range(8)]).mask(np.eye(30, 8, dtype=bool))


@pytest.mark.parametrize("option", ["dataset.columns=Area *", "dataset.annotation_columns=[p value,FDR]"])
def test_a_run_takes_the_options_for_reading(cli, frame, option):
    frame.assign(**{"p value": 0.1, "FDR": 0.2}).to_excel("m.xlsx", sheet_name="2024", na_rep="-Inf")
    reading = ["dataset.path=m.xlsx", "dataset.layer=2024", "dataset.missing=-Inf", option]
    status, said = cli("run", "dataset=file", *reading, "solver=mean", "figures=false")
    assert status == 0, said
    assert "annotations: p value, FDR" in said
    assert "on the sheet '2024'" in said


def test_printing_survives_a_console_with_no_greek(frame, monkeypatch):
    frame.iloc[9] = np.nan
    frame.to_csv("m.csv")
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["complete", "m.csv", "--solver", "mean", "-o", "Δ.csv"]) == 0
    assert rb"Wrote \u0394.csv" in console.buffer.getvalue()
