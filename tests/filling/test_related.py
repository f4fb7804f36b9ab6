"""Related matrices: how they are lined up, what they add, and that they never flatter a printed figure."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genefill
from genefill import validation
from genefill.data.dataset import Dataset
from genefill.data.priors import Network
from genefill.io.related import with_related

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GENES = pd.Index([f"gene{number}" for number in range(90)])


def noisy_maps(noise=0.5, rank=20):
    """Two measurements of one map. Its rank is so high that the holes are hard to fill from the map alone."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(len(GENES), rank))
    signal = (factors * rng.choice([-1, 1], rank)) @ factors.T / np.sqrt(rank)
    errors = np.triu(rng.normal(0, noise, (2, *signal.shape)), 1)
    diagonal = np.eye(len(GENES), dtype=bool)
    return [pd.DataFrame(signal + error + error.T, GENES, GENES).mask(diagonal) for error in errors]


def holes_at_random(share):
    upper = np.triu(np.random.default_rng(1).random((len(GENES), len(GENES))) < share, 1)
    return upper | upper.T


def rmse(filled, truth, holes):
    return np.sqrt(np.nanmean((np.asarray(filled) - np.asarray(truth))[holes] ** 2))


def lined_up(matrix, related, aliases=None, **options):
    (prior,) = with_related(Dataset.of(matrix, **options), [related], aliases or {}).priors.values()
    return prior


def test_labels_are_matched_in_any_order_case_and_orientation():
    matrix = pd.DataFrame(np.arange(12.0).reshape(3, 4), ["s1", "s2", "s3"], ["ACT1", "CDC28", "YAL001C", "TUB1"])
    other = pd.DataFrame({"s9": [1, 2, 3, 4], "s2": [5, 6, 7, 8]}, ["tfc3", "cdc28_damp", "NEW1", "act1"])
    related = lined_up(matrix, other, aliases={"tfc3": "yal001c", "yal001c": "yal001c"})
    nothing = [np.nan] * 5
    np.testing.assert_array_equal(related.values, [nothing, [8, 6, 5, np.nan, 7], nothing, [4, 2, 1, np.nan, 3]])


def test_a_screen_is_folded_for_a_map_and_an_allele_keeps_its_own_values():
    genes = ["a - ts1", "a - ts2", "b"]
    matrix = pd.DataFrame([[np.nan, 1, 2], [1, np.nan, 3], [2, 3, np.nan]], genes, genes)
    screen = pd.DataFrame([[5.0, 6], [7, 8]], ["a - ts1", "a - ts2"], ["b", "c"])
    np.testing.assert_array_equal(lined_up(matrix, screen).values[:2, 2:], [[5, 6], [7, 8]])
    np.testing.assert_array_equal(lined_up(matrix, screen).values[2:, :2], [[5, 7], [6, 8]])


@pytest.mark.parametrize(
    "disguise",
    [
        lambda own: own,
        lambda own: own.round(1).iloc[::-1, :50],
        lambda own: 100 * 2**own,
        lambda own: own.fillna(0.1).T,
    ],
)
def test_the_input_itself_is_refused(disguise):
    own = 3 * noisy_maps()[0].mask(holes_at_random(0.2))
    with pytest.raises(genefill.Refusal, match="would leak"):
        lined_up(own, disguise(own))


def test_a_copy_with_rescaled_samples_is_refused_and_a_close_replicate_is_not():
    rng = np.random.default_rng(0)
    levels = rng.normal(25, 3, 300)
    first, second = (pd.DataFrame(levels + rng.normal(0, 0.05, (8, 300))) for _ in range(2))
    assert lined_up(first, second).known_columns.all()
    with pytest.raises(genefill.Refusal, match="would leak"):
        lined_up(first, first * rng.uniform(0.5, 2, (8, 1)))


@pytest.mark.parametrize("part", [np.s_[:2, :], np.s_[:, :30]])
def test_a_merged_table_with_a_few_of_the_inputs_lines_is_refused(part):
    rng = np.random.default_rng(0)
    levels = rng.normal(25, 2, (14, 300))
    own, merged = ((levels + rng.normal(0, 0.1, levels.shape)).round(1) for _ in range(2))
    assert lined_up(own, merged).known_columns.all()
    merged[part] = own[part]
    with pytest.raises(genefill.Refusal, match="would leak"):
        lined_up(own, merged)


def test_a_matrix_of_other_genes_is_refused():
    own, other = noisy_maps()
    with pytest.raises(genefill.Refusal, match="next to none of the matrix's labels"):
        lined_up(own, other.add_prefix("x", axis=0).add_prefix("x"))


def test_a_replicate_in_other_units_beats_both_copying_it_and_the_map_alone():
    own, replicate = noisy_maps()
    holes = holes_at_random(0.6)
    filled = genefill.complete(own.mask(holes), related=[7 * replicate + 3])
    assert rmse(filled, own, holes) < 0.93 * rmse(replicate, own, holes)
    assert rmse(filled, own, holes) < 0.8 * rmse(genefill.complete(own.mask(holes)), own, holes)


def test_a_shuffled_matrix_is_set_aside():
    own, replicate = noisy_maps()
    own = own.mask(holes_at_random(0.3))
    shuffled = replicate.set_axis(np.roll(GENES, 1)).set_axis(np.roll(GENES, 1), axis="columns")
    fit = genefill.fit(own, related={"other": shuffled})
    assert "other brought no clear gain" in fit.notes[0]
    pd.testing.assert_frame_equal(fit.estimate, genefill.fit(own, solver="auto").estimate)


def test_a_replicate_with_the_same_holes_does_not_flatter_the_printed_error():
    own, replicate = noisy_maps(noise=0.15)
    holes = holes_at_random(0.6)
    options = {"related": [replicate.mask(holes)], "holes": "random"}
    fit = genefill.fit(own.mask(holes), **options)
    assert genefill.assess(own.mask(holes), **options).metrics["rmse"] > 0.9 * rmse(fit.estimate, own, holes)
    assert ((fit.lower <= own) & (own <= fit.upper)).to_numpy()[holes].mean() > 0.85


def test_it_has_as_little_of_each_sort_of_held_out_entry_as_of_that_sort_of_hole():
    own, replicate = noisy_maps()
    scattered = holes_at_random(0.2)
    scattered[:20] = scattered[:, :20] = False
    own = own.mask(scattered)
    own.iloc[:20] = own.iloc[:, :20] = np.nan
    chain = Network.of(GENES[:-1], GENES[1:], np.ones(len(GENES) - 1))

    def share_it_has(related, whole_genes):
        problem = with_related(Dataset.of(own, priors={"chain": chain}), {"it": related}, {}).problem()
        training, holdout = validation.hold_out(problem, whole_genes=whole_genes)
        return np.isfinite(training.priors["it"].values[holdout.rows, holdout.columns]).mean()

    with_the_same_holes = replicate.mask(scattered)
    assert share_it_has(with_the_same_holes, whole_genes=False) == 0
    assert share_it_has(with_the_same_holes, whole_genes=True) == 1
    assert share_it_has(replicate.iloc[20:, 20:], whole_genes=False) == 1
    assert share_it_has(replicate.iloc[20:, 20:], whole_genes=True) == 0


def test_intervals_cover_genes_that_a_network_has_and_the_related_matrix_lacks():
    own, replicate = noisy_maps(noise=0.2)
    holes = np.zeros(own.shape, bool)
    holes[:10] = holes[:, :10] = True
    chain = pd.DataFrame({"a": GENES[:-1], "b": GENES[1:]})
    fit = genefill.fit(own.mask(holes), related=[replicate.iloc[10:, 10:]], networks={"chain": chain})
    assert ((fit.lower <= own) & (own <= fit.upper)).to_numpy()[holes].mean() > 0.8


def test_a_gene_that_only_the_related_file_has_is_predicted(cli):
    own, replicate = noisy_maps()
    own.iloc[5:, 5:].to_csv("own.csv")
    replicate.to_csv("other.tsv", sep="\t")
    Path("new.txt").write_text("\n".join(GENES[:5]))
    status, output = cli("complete", "own.csv", "--related", "other.tsv", "--add-genes", "new.txt")
    assert status == 0, output
    assert "for unmeasured genes, the fill removes" in output
    filled = pd.read_csv("own.filled.csv", index_col=0).loc[GENES[:5], GENES[5:]]
    assert np.corrcoef(filled.to_numpy().ravel(), own.iloc[:5, 5:].to_numpy().ravel())[0, 1] > 0.75


def test_another_assay_predicts_a_sample_that_was_never_run():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(60, 3))
    samples = [f"sample{number}" for number in range(60)]
    proteins, transcripts = (
        pd.DataFrame(states @ rng.normal(size=(3, 40)) + rng.normal(0, 0.3, (60, 40)), samples).add_prefix(name)
        for name in ("protein", "transcript")
    )
    holes = np.zeros(proteins.shape, bool)
    holes[:5] = True
    filled = genefill.complete(proteins.mask(holes), related=[transcripts.T])
    assert rmse(filled, proteins, holes) < 0.4 * proteins.std().mean()


def test_ngmc_takes_the_similarity_as_a_network():
    own, other = noisy_maps(rank=2)
    holes = np.zeros(own.shape, bool)
    holes[:6] = holes[:, :6] = True
    filled = genefill.complete(own.mask(holes), solver="ngmc", related=[other])
    assert rmse(filled, own, holes) < 0.9 * rmse(genefill.complete(own.mask(holes), solver="mean"), own, holes)


def test_the_two_cell_lines_come_with_each_other(real_data):
    from genefill.datasets.published import InteractionMap

    dataset = InteractionMap("k562", related=True, shared_genes=True).load()
    related = dataset.priors["jurkat_map"]
    assert dataset.shape == (377, 377)
    both = pd.DataFrame({"k562": dataset.values.ravel(), "jurkat": related.values[related.shared].ravel()})
    assert both.k562.corr(both.jurkat) == pytest.approx(0.22, abs=0.005)
