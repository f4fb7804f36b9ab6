"""The ways to say which genes each sample perturbs."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

import genefill
from genefill.data.checksum import checksum
from genefill.data.dataset import Dataset
from genefill.data.fit import Fit
from genefill.io.file import File
from genefill.support.errors import Refusal

FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(5, 3)), ["s1", "s2", "s3", "s4", "s5"], ["KLF1", "CEBPA", "TP53"]
)
EXPECTED = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]], bool)
IN_ORDER = ["KLF1", "klf1", "KLF1+CEBPA", None, ""]


class Spy:
    kinds = ("expression",)
    outputs = ("network",)
    uses_perturbed = True

    def fit(self, problem):
        self.perturbed = problem.perturbed
        return Fit(network=np.zeros((problem.shape[1], problem.shape[1])))


def seen(matrix, perturbed, **options):
    spy = Spy()
    genefill.fit(matrix, solver=spy, perturbed=perturbed, **options)
    return spy.perturbed


@pytest.mark.filterwarnings("ignore:the labels show genes in rows")
@pytest.mark.parametrize(
    "perturbed",
    [
        IN_ORDER,
        pd.Series(IN_ORDER, FRAME.index, dtype="category")[::-1],
        {"S3": ["CEBPA", "KLF1"], "s1": "KLF1", "s2": "KLF1", "s4": None, "s5": []},
        pd.DataFrame({"gene": ["KLF1"] * 3 + ["CEBPA", None, None], "sample": ["s1", "s2", "s3", "s3", "s4", "s5"]}),
    ],
)
def test_each_form_gives_the_same_targets_whichever_way_round_the_matrix_is(perturbed):
    np.testing.assert_array_equal(seen(FRAME, perturbed), EXPECTED)
    np.testing.assert_array_equal(seen(FRAME.T, perturbed), EXPECTED)


def test_a_column_of_obs_with_aliases_and_named_controls():
    obs = pd.DataFrame({"guide": ["EKLF", "KLF1", "KLF1;CEBPA", "non-targeting", "non-targeting"]}, FRAME.index)
    cells = anndata.AnnData(FRAME, obs=obs)
    with pytest.warns(UserWarning, match="count as controls: non-targeting"):
        perturbed = seen(cells, "guide", kind="expression", aliases=pd.DataFrame([["KLF1", "EKLF"]]))
    np.testing.assert_array_equal(perturbed, EXPECTED)


def test_a_file_goes_with_added_genes_and_a_column_of_times(tmp_path):
    FRAME.assign(hour=range(5))[["hour", *FRAME.columns]].to_csv(tmp_path / "screen.csv")
    (tmp_path / "targets.tsv").write_text("Sample\tBatch\tGene\ns1\ta\tKLF1\ns2\ta\tKLF1\ns3\tb\tKLF1|CEBPA\ns4\tb\t\n")
    file = File(tmp_path / "screen.csv", perturbed=str(tmp_path / "targets.tsv"), time="hour", add_genes=["MYC"])
    source = file.read()
    np.testing.assert_array_equal(source.dataset.perturbed, np.pad(EXPECTED, ((0, 0), (0, 1))))
    assert any(note.endswith("count as controls: s5") for note in source.notes)


def test_the_command_writes_the_network_that_python_gives(cli, tmp_path):
    FRAME.to_csv(tmp_path / "screen.csv")
    pd.Series(IN_ORDER, FRAME.index, name="gene").to_csv(tmp_path / "targets.csv", index_label="sample")
    flags = ["--solver", "lp_slgn_ensemble", "--set", "members=2", "--perturbed", str(tmp_path / "targets.csv")]
    cli("complete", str(tmp_path / "screen.csv"), *flags)
    edges = pd.read_csv(next(tmp_path.glob("*.edges.csv")))
    network = np.asarray(genefill.fit(FRAME, solver="lp_slgn_ensemble", members=2, perturbed=IN_ORDER).network)
    assert edges.weight[0] == pytest.approx(network.flat[np.abs(network).argmax()], rel=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"perturbed": ["KLF1"] * 4}, "4 perturbations for 5 samples"),
        ({"perturbed": {"x": "KLF1"}}, "perturbations are for x"),
        ({"perturbed": ["MYC"] * 5}, "none of the perturbed genes"),
        ({"perturbed": [None] * 5}, "none of the perturbed genes"),
        ({"perturbed": "nowhere.csv"}, "neither a file nor a column"),
        ({"perturbed": EXPECTED}, "a gene or None for each sample"),
        ({"perturbed": IN_ORDER, "kind": "interactions"}, "kind expression"),
        ({"perturbed": IN_ORDER, "solver": "correlation"}, "would ignore the perturbed genes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(Refusal, match=message):
        genefill.fit(FRAME, **{"solver": "lp_slgn_ensemble"} | options)


def test_the_checksum_changes_only_with_targets():
    dataset = Dataset.of(FRAME)
    stored = checksum([dataset.values, FRAME.index, FRAME.columns, "expression", False, None, None, None])
    assert dataset.checksum == stored
    assert replace(dataset, perturbed=EXPECTED).checksum != stored
