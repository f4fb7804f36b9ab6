"""The command, the Python functions and a run that hides nothing are one function underneath."""

import numpy as np
import pandas as pd
import pytest

import genefill


@pytest.fixture
def frame():
    """Genes in rows, of which the first has no value."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 15)) + rng.normal(0, 0.1, (40, 15))
    values[rng.random(values.shape) < 0.1] = np.nan
    values[0] = np.nan
    frame = pd.DataFrame(values, [f"YAL{number:03d}W" for number in range(40)], list("abcdefghijklmno"))
    frame.to_csv("m.tsv", sep="\t")
    return frame


def table(path):
    return pd.read_table(path, index_col=0)


def test_all_doors_give_the_same_fill(cli, frame):
    _, said = cli("complete", "m.tsv", "--solver", "lls")
    by_command = table("m.filled.tsv")
    run = genefill.run(["dataset=file", "dataset.path=m.tsv", "missingness=none", "solver=lls"])
    with pytest.warns(UserWarning, match="1 rows or columns have no data and no prior"):
        by_python = genefill.complete(frame, solver="lls")

    pd.testing.assert_frame_equal(table(run.folder / "completed.tsv"), by_command, check_exact=True)
    assert by_command.iloc[0].isna().all()
    assert "no data and no prior: YAL000W" in said
    assert "left missing, with no data and no prior: YAL000W" in run.notes
    pd.testing.assert_frame_equal(by_python[1:], by_command[1:], check_exact=True)
    assert by_python.iloc[0].notna().all()


def test_assess_gives_what_the_command_records(cli, runs, frame):
    cli("complete", "m.tsv", "--solver", "lls")
    (run,) = runs("complete")
    assessment = genefill.assess(frame, solver="lls")
    assert {"pearson", "rmse", "control_rmse"} <= set(assessment.metrics)
    assert assessment.metrics == {name: run.data.metrics[name] for name in assessment.metrics}
    assert "left missing, with no data and no prior: YAL000W" in assessment.notes
