"""Holes that are low, groups and draws, through the doors that users take."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from reference.proteins import SECOND_GROUP, SHAPE, at_random, intensities, lowest, without
from scipy import sparse, stats

import genefill
from genefill.datasets.synthetic import Synthetic
from genefill.datasets.synthetic_counts import SyntheticCounts
from genefill.io.groups import with_groups
from genefill.io.inputs import Input
from genefill.metrics import rmse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SAMPLES = [f"S{number}" for number in range(SHAPE[1])]
IS_OFF = (np.arange(SHAPE[0]) < 20)[:, None] & SECOND_GROUP


def frame_of(values):
    return pd.DataFrame(values, [f"P{number}" for number in range(SHAPE[0])], SAMPLES)


def save(values):
    frame_of(values).to_csv("m.tsv", sep="\t")


def written(part=""):
    return pd.read_table(f"m.filled{part}.tsv", index_col=0).to_numpy()


def test_the_command_says_what_it_found_and_its_figure_is_near_the_truth(cli, runs):
    truth = intensities()
    holes = lowest(truth)
    save(without(2**truth, holes))
    said = cli("complete", "m.tsv").output
    assert "nearly all holes are missing because they are low, below a hard limit near" in said
    assert "by the model's own estimate" in said
    assert "intervals covered" not in said
    is_filled = written(".imputed") == 1
    real = rmse(truth[is_filled], np.log2(written()[is_filled]))
    assert runs("complete")[0].data.metrics["rmse"] == pytest.approx(real, rel=0.2)


def test_the_flags_override_the_test(cli):
    truth = intensities()
    holes = lowest(truth)
    save(without(truth, holes))
    said = cli("complete", "m.tsv", "--holes", "random").output
    assert "no value is missing because it is low or high, as you said" in said
    assert "hard limit near 21," in cli("complete", "m.tsv", "--limit", 21, "--force").output


def test_a_solver_that_takes_holes_for_random_is_told_that_its_accuracy_is_unknown():
    truth = intensities()
    verdict = genefill.assess(without(truth, lowest(truth)), solver="mean").verdict
    assert verdict.startswith("the accuracy is unknown, since the holes seem to be missing because they are low")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--limit", 23.5], "of the observed values are below the limit 23.5"),
        (["--limit", 10, "--holes", "random"], "can't go with random"),
        (["--limit", 2], "no observed value comes near"),
        (["--limit", "nan"], "finite"),
        (["--holes", "low", "--solver", "knn"], "use auto or selection"),
        (["--draws", 0], "greater than or equal to 1"),
        (["--draws", 101], "at most 100"),
        (["--draws", 2, "--solver", "knn"], "gives no draws"),
        (["--groups", "nowhere"], "neither a file nor a column"),
    ],
)
def test_a_flag_that_cannot_hold_is_refused_in_one_line(cli, flags, reason):
    save(without(intensities(), at_random()))
    status, said = cli("complete", "m.tsv", *flags)
    assert (status, said.count("\n")) == (2, 1)
    assert reason in said
    assert not Path("m.filled.tsv").exists()


@pytest.mark.parametrize("has_flag", [False, True])
@pytest.mark.parametrize("other_holes", ["low", "random"])
def test_a_protein_that_is_absent_from_a_group_is_filled_low_with_an_interval_that_holds_it(has_flag, other_holes):
    truth = intensities(structure=0) + np.random.default_rng(3).normal(0, 0.7, (SHAPE[0], 1)) * SECOND_GROUP
    truth[:20] += 26 - truth[:20].mean(axis=1, keepdims=True)
    truth[IS_OFF] = 17
    holes = IS_OFF | (truth < 20.5 if other_holes == "low" else at_random(0.03))
    fit = genefill.fit(without(truth, holes), solver="auto", groups=SECOND_GROUP if has_flag else None)
    assert np.median(fit.estimate[IS_OFF]) < 20
    assert np.mean((fit.lower[IS_OFF] < 17) & (fit.upper[IS_OFF] > 17)) > 0.85


@pytest.mark.parametrize(
    "text",
    ["sample,group\n{pairs}\n", "Our design\n\n{pairs}\n\n", "{pairs}\nnot in the matrix,b\n"],
    ids=["header", "title", "extra sample"],
)
def test_a_file_of_groups_shows_which_axis_has_the_samples(text):
    pairs = [f"{sample.lower()},{'ab'[int(second)]}" for sample, second in zip(SAMPLES, SECOND_GROUP, strict=True)]
    Path("groups.csv").write_text(text.format(pairs="\n".join(reversed(pairs))))
    seen = {}

    class Spy:
        kinds = ("expression",)
        outputs = ("estimate",)

        def fit(self, problem):
            seen.update(zip(problem.rows, problem.groups, strict=True))
            return genefill.Fit(estimate=np.zeros(problem.shape))

    genefill.fit(frame_of(intensities()), solver=Spy(), groups="groups.csv")
    assert seen == dict(zip(SAMPLES, SECOND_GROUP, strict=True))


def test_one_protein_that_lacks_a_given_group_is_filled_low_and_that_is_said():
    values = without(intensities(), IS_OFF & (np.arange(SHAPE[0]) == 0)[:, None])
    values[0] += 26 - np.nanmean(values[0])
    with pytest.warns(UserWarning, match="1 of the genes seem to be switched off.*if the groups are batches"):
        filled = genefill.complete(values, groups=SECOND_GROUP)
    assert filled[0, SECOND_GROUP].mean() < 21


def test_a_sample_sheet_may_have_more_columns_in_any_order_and_letter_case():
    Path("g.csv").write_text("Condition,day,sample\nctl,x,a\nCTL,y,b\ntreated,x,c\ntreated,y,d\n")
    source = Input.of(pd.DataFrame(np.ones((4, 5)), list("abcd")), None, "columns", None, {})
    assert with_groups(source, "g.csv", may_turn=False).dataset.groups.tolist() == [0, 0, 1, 1]


def test_a_gene_that_is_off_in_a_group_of_cells_stays_off(cli):
    counts = SyntheticCounts(400, 300).load().values.toarray()
    condition = np.arange(400) % 2
    counts[:, 0] = condition * np.random.default_rng(0).poisson(3, 400)
    obs = pd.DataFrame({"cond": condition}, index=[f"c{number}" for number in range(400)])
    anndata.AnnData(sparse.csr_matrix(counts), obs).write_h5ad("cells.h5ad")
    assert cli("complete", "cells.h5ad", "--groups", "cond").status == 0
    estimate = anndata.read_h5ad("cells.filled.h5ad").layers["genefill"][:, 0]
    assert estimate[condition == 0].mean() < 0.02
    assert estimate[condition == 1].mean() == pytest.approx(3, rel=0.1)


def test_the_shortlist_calls_lethal_pairs_negative(cli):
    dataset = Synthetic(genes=150, symmetric=True).load()
    limit = np.nanquantile(dataset.values, 0.04)
    pd.DataFrame(without(dataset.values, dataset.values < limit), dataset.rows, dataset.rows).to_csv("m.csv")
    said = cli("complete", "m.csv", "--candidates", "list.csv", f"--negative={0.8 * limit}").output
    assert "probabilities are the model's own" in said
    candidates = pd.read_csv("list.csv")
    assert (candidates.sign == "negative").mean() > 0.9
    assert candidates.p_negative.mean() > 0.8


def test_draws_are_written_with_the_observed_values_and_the_fills_uncertainty(cli):
    truth = intensities()
    holes = at_random()
    save(without(truth, holes))
    cli("complete", "m.tsv", "--draws", 12)
    draws = np.array([written(f".draw{number:02}") for number in range(1, 13)])
    assert (draws[:, ~holes] == written()[~holes]).all()
    spread = np.sqrt(np.mean(draws[:, holes].var(axis=0, ddof=1)))
    assert spread == pytest.approx(rmse(truth[holes], written()[holes]), rel=0.2)
    assert "is a draw of an earlier fill" in cli("complete", "m.tsv", "--draws", 11, "--force").output


def pooled_p_values(copies):
    """Rubin's rules for a t-test between the groups, with Barnard and Rubin's degrees of freedom."""
    first, second = np.array(copies)[..., ~SECOND_GROUP], np.array(copies)[..., SECOND_GROUP]
    differences = second.mean(axis=2) - first.mean(axis=2)
    between = (1 + 1 / len(copies)) * differences.var(axis=0, ddof=1)
    total = np.mean(stats.sem(first, axis=2) ** 2 + stats.sem(second, axis=2) ** 2, axis=0) + between
    lost = between / total
    full = SHAPE[1] - 2
    degrees = 1 / (lost**2 / (len(copies) - 1) + (full + 3) / ((full + 1) * full * (1 - lost)))
    return 2 * stats.t.sf(np.abs(differences.mean(axis=0)) / np.sqrt(total), degrees)


def test_pooled_tests_keep_their_level_and_have_more_power_than_dropping_the_holes():
    has_effect = np.arange(SHAPE[0]) < 150
    pooled = []
    dropped = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        # The samples correlate. Each factor differs between the groups by just the one standard error of chance.
        scores = np.tile(stats.zscore(rng.normal(size=(2, SHAPE[1] // 2)), axis=1, ddof=1), 2) + SECOND_GROUP / 2
        factors = rng.normal(size=(SHAPE[0], 2)) @ scores
        truth = (
            intensities(seed + 10, noise=0.2, structure=0) + 0.3 * factors + 0.5 * np.outer(has_effect, SECOND_GROUP)
        )
        values = without(truth, at_random(seed=seed + 20))
        pooled.append(pooled_p_values(genefill.draw(values, 20, groups=SECOND_GROUP)))
        dropped.append(stats.ttest_ind(*np.hsplit(values, 2), axis=1, nan_policy="omit").pvalue)
    assert 0.03 < np.mean(np.array(pooled)[:, ~has_effect] < 0.05) < 0.07
    assert np.mean(np.array(pooled)[:, has_effect] < 0.05) > np.mean(np.array(dropped)[:, has_effect] < 0.05)
