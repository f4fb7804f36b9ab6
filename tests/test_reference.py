"""The pages in docs/reference/ are what tools/reference.py makes of the code, and describe every option."""

import argparse
import importlib.util
import inspect
from pathlib import Path

import pytest

from genefill import api

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def generator():
    spec = importlib.util.spec_from_file_location("reference_generator", ROOT / "tools" / "reference.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def pages(generator):
    """Made in an unusual environment, of which nothing may show in them."""
    environment = {"COLUMNS": "30", "FORCE_COLOR": "1", "GENEFILL_DATA": "nowhere", "GENEFILL_RSCRIPT": "another-R"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        return generator.pages()


def test_the_committed_pages_are_up_to_date(generator, pages):
    committed = {path.name: path.read_text(encoding="utf-8") for path in generator.FOLDER.glob("*.md")}
    outdated = sorted(name for name in committed | pages if committed.get(name) != pages.get(name))
    assert not outdated, "run `make reference`"


def test_every_option_has_a_description(generator, pages):
    lines = [f"{name}: {line}" for name, text in pages.items() for line in text.splitlines()]
    assert [line for line in lines if generator.UNDESCRIBED in line] == []


def test_fit_describes_the_options_that_its_signature_hides(generator):
    described = "\n".join(generator.docstring_blocks(api.fit))
    parameters = inspect.signature(api._parse).parameters.values()
    options = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
    assert options
    assert [name for name in options if f"| `{name}` |" not in described] == []


@pytest.mark.parametrize("text", [None, "default: %(default)s"])
def test_a_flag_without_a_meaning_is_marked(generator, text):
    flag = argparse.ArgumentParser().add_argument("--size", default=3, help=text)
    assert generator.UNDESCRIBED in generator.arguments_table([flag])


def test_an_argument_that_a_docstring_leaves_out_is_marked(generator):
    def shrink(matrix, factor):
        """Shrink a matrix.

        Args:
            matrix: The values.
        """

    assert f"| `factor` | {generator.UNDESCRIBED} |" in "\n".join(generator.docstring_blocks(shrink))
