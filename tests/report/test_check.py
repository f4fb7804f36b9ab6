"""`genefill check`, on a user's experiment and baseline."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

BASELINE = Path("base.json")


@pytest.fixture
def check(cli, plugins):
    """Accepts two runs of the solver `toy` as the baseline, and gives a function that runs the check again."""
    (plugins / "experiment").mkdir()
    (plugins / "experiment" / "gate.yaml").write_text(
        "grids: [{solver: toy, seed: '0,1'}]\ndataset: {genes: 30, library: 40}"
    )

    def call(*arguments):
        return cli("check", "--experiment", "gate", "--baseline", BASELINE, "-cd", plugins, *arguments)

    assert call("--update").status == 0
    return call


def test_fails_on_a_solver_that_was_made_worse(check):
    assert check().status == 0
    Path("worse").touch()
    status, output = check("--junit", "out.xml")
    assert status == 1
    assert "REGRESSED: synthetic random toy seed=0: rmse" in output
    assert ElementTree.parse("out.xml").getroot().get("failures") == "2"

    check("--update")
    Path("worse").unlink()
    status, output = check()
    assert status == 0
    assert "improved: synthetic random toy seed=0: rmse" in output


def test_fails_on_a_missing_run_and_will_not_accept_it(check):
    before = BASELINE.read_text()
    assert "seed=1: missing" in check("seed=0").output
    Path("fail-1").touch()
    assert check().status == 1
    assert check("--update").status == 2
    assert BASELINE.read_text() == before


def test_tolerances_are_the_users_to_edit_and_survive_an_update(check):
    baseline = json.loads(BASELINE.read_text())
    baseline["tolerances"] = {metric: {"absolute": 99} for metric in baseline["tolerances"]}
    BASELINE.write_text(json.dumps(baseline))
    check("--update")
    Path("worse").touch()
    assert check().status == 0


def test_a_baseline_of_another_format_is_refused(check):
    baseline = json.loads(BASELINE.read_text())
    BASELINE.write_text(json.dumps(baseline | {"format": 2}))
    assert check().status == 2
