import json
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture
def check(cli, plugins):
    (plugins / "experiment").mkdir()
    (plugins / "experiment" / "gate.yaml").write_text(
        "grids: [{solver: toy, seed: '0,1'}]\ndataset: {genes: 30, library: 40}"
    )

    def call(*more):
        return cli("check", "--experiment", "gate", "--baseline", "base.json", "-cd", plugins, *more)

    assert call("--update")[0] == 0
    return call


def test_fails_on_a_solver_that_was_made_worse(check):
    assert check()[0] == 0
    Path("worse").touch()
    status, said = check("--junit", "out.xml")
    assert status == 1
    assert "REGRESSED: synthetic random toy seed=0: rmse" in said
    assert ElementTree.parse("out.xml").getroot().get("failures") == "2"

    check("--update")
    Path("worse").unlink()
    status, said = check()
    assert status == 0
    assert "improved: synthetic random toy seed=0: rmse" in said


def test_fails_on_a_missing_run_and_will_not_accept_it(check):
    before = Path("base.json").read_text()
    assert "seed=1: missing" in check("seed=0")[1]
    Path("fail-1").touch()
    assert (check()[0], check("--update")[0], Path("base.json").read_text()) == (1, 2, before)


def test_tolerances_are_the_users_to_edit_and_survive_an_update(check):
    baseline = json.loads(Path("base.json").read_text())
    baseline["tolerances"] = {metric: {"absolute": 99} for metric in baseline["tolerances"]}
    Path("base.json").write_text(json.dumps(baseline))
    check("--update")
    Path("worse").touch()
    assert check()[0] == 0
    Path("base.json").write_text(json.dumps(baseline | {"format": 2}))
    assert check()[0] == 2
