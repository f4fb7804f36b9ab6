"""With no preprocessing, a matrix is filled as an expert would fill it, and the printed figure is true."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sklearn.impute import KNNImputer

import genefill
from genefill.datasets.synthetic import Synthetic
from genefill.filling.assessment import NO_BETTER, UNKNOWN
from genefill.metrics import rmse

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SHAPE = (300, 20)
seeds = st.integers(0, 1000)
few_examples = settings(max_examples=4)


def log_ratios(seed=0, shape=SHAPE, noise=0.3):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) / 2 + rng.normal(0, noise, shape)


def scattered(seed=0, shape=SHAPE):
    return np.random.default_rng(seed + 1).random(shape) < 0.15


def fill(values, holes, **options):
    return genefill.complete(np.where(holes, np.nan, values), **options)


def error(truth, filled, holes):
    return rmse(truth[holes], filled[holes])


def tidy_error(seed):
    return error(log_ratios(seed), fill(log_ratios(seed), scattered(seed)), scattered(seed))


def save(values, holes=False):
    rows, columns = values.shape
    frame = pd.DataFrame(np.where(holes, np.nan, values), [f"G{n}" for n in range(rows)])
    frame.set_axis([f"S{n}" for n in range(columns)], axis="columns").to_csv("m.tsv", sep="\t")


def written(part=""):
    return pd.read_table(f"m.filled{part}.tsv", index_col=0).to_numpy()


@few_examples
@given(seeds, st.sampled_from([1e-5, 100, 1e7]))
def test_rescaling_a_column_costs_nothing(seed, factor):
    truth = log_ratios(seed)
    factors = np.where(np.arange(SHAPE[1]) == 4, factor, 1)
    filled = fill(truth * factors, scattered(seed)) / factors
    assert error(truth, filled, scattered(seed)) < 1.05 * tidy_error(seed)


@few_examples
@given(seeds)
def test_exponentiating_costs_nothing(seed):
    truth = log_ratios(seed)
    filled = fill(1e6 * 2**truth, scattered(seed))
    assert filled.min() > 0
    assert error(truth, np.log2(filled / 1e6), scattered(seed)) < 1.02 * tidy_error(seed)


@few_examples
@given(seeds)
def test_permuting_the_rows_changes_little(seed):
    truth = log_ratios(seed)
    holes = scattered(seed)
    order = np.random.default_rng(seed).permutation(SHAPE[0])
    permuted = fill(truth[order], holes[order])[np.argsort(order)]
    assert error(fill(truth, holes), permuted, holes) < 0.2 * tidy_error(seed)


@few_examples
@given(seeds, st.sampled_from([-1e3, 1e7]))
def test_adding_an_outlier_costs_nothing(seed, outlier):
    truth = log_ratios(seed)
    holes = scattered(seed)
    spoilt = truth.copy()
    spoilt.flat[np.argmin(holes)] = outlier
    filled = fill(spoilt, holes)
    assert filled.flat[np.argmin(holes)] == outlier
    assert error(truth, filled, holes) < 1.03 * tidy_error(seed)


def test_features_in_their_own_units_are_filled_as_if_standardised():
    truth = log_ratios()
    factors = np.random.default_rng(2).lognormal(0, 4, SHAPE[1])
    filled = fill((truth + 7) * factors, scattered()) / factors - 7
    assert error(truth, filled, scattered()) < 1.05 * tidy_error(0)


def test_proportions_and_their_intervals_stay_between_0_and_1():
    fit = genefill.fit(np.where(scattered(), np.nan, special.expit(4 * log_ratios())), solver="auto")
    assert fit.chosen["scale"] == "logit"
    assert 0 < fit.lower.min() < fit.upper.max() <= 1


def test_any_solver_takes_a_scale_and_by_default_keeps_its_own(cli):
    truth = log_ratios() + np.random.default_rng(2).normal(20, 3, (SHAPE[0], 1))
    holes = scattered()
    save(2**truth, holes)
    assert "scale=log2" in cli("complete", "m.tsv", "--solver", "knn", "--scale", "auto").output
    assert error(truth, np.log2(written()), holes) < 0.45
    assert "scale=" not in cli("complete", "m.tsv", "--solver", "knn", "--force").output
    assert error(truth, np.log2(written()), holes) > 0.6


def test_an_outlier_is_named(cli):
    values = log_ratios()
    values[12, 3] = 1e6
    save(values, scattered() & (values < 1e6))
    assert "set aside and kept as given: gene G12 in sample S3 (1,000,000)" in cli("complete", "m.tsv").output


@pytest.mark.parametrize(
    ("values", "placeholder"),
    [
        (log_ratios(), -999),
        (log_ratios(), 9999),
        (log_ratios() + 25, 0),
        (1e7 * 9 ** log_ratios(), 0),
        (9 ** log_ratios(), -1),
    ],
)
def test_a_placeholder_is_refused_with_the_flag_that_settles_it(cli, values, placeholder):
    marked = np.where(np.random.default_rng(5).random(SHAPE) < 0.03, placeholder, values)
    save(marked, scattered())
    status, said = cli("complete", "m.tsv")
    assert status == 2
    assert f"--missing={placeholder} " in said
    assert cli("complete", "m.tsv", "--solver", "mean", f"--missing={placeholder}").status == 0
    assert cli("complete", "m.tsv", "--solver", "mean", "--scale", "linear", "--force").status == 0
    with pytest.raises(genefill.Refusal, match="seem to mark holes"):
        genefill.complete(marked)


def test_true_zeros_among_counts_are_no_placeholder():
    counts = np.round(2 ** (2 * log_ratios() + 2))
    assert np.mean(counts == 0) > 0.02
    assert fill(counts, scattered()).min() >= 0


def check_figure_is_true(truth, holes):
    """Returns the real error."""
    given_values = np.where(holes, np.nan, truth)
    fit = genefill.fit(given_values, solver="auto")
    real = error(truth, fit.estimate, holes)
    assert genefill.assess(given_values).metrics["rmse"] == pytest.approx(real, rel=0.15)
    assert 0.86 < np.mean(((fit.lower <= truth) & (truth <= fit.upper))[holes]) < 0.94
    return real


def test_replicates_that_are_missing_together_get_a_true_figure():
    samples = log_ratios(shape=(600, 10), noise=0.6)
    truth = np.tile(samples, 2) + np.random.default_rng(3).normal(0, 0.05, (600, 20))
    check_figure_is_true(truth, np.tile(scattered(shape=(600, 10)), 2))


def test_batches_that_share_two_columns_get_a_true_figure_and_beat_knn():
    truth = log_ratios(shape=(600, 20))
    holes = np.where(np.arange(600)[:, None] < 300, np.arange(20) < 9, np.arange(20) >= 11)
    by_knn = KNNImputer(n_neighbors=10).fit_transform(np.where(holes, np.nan, truth))
    assert check_figure_is_true(truth, holes) < error(truth, by_knn, holes)


def test_a_row_that_lacks_the_bridging_columns_is_still_filled_at_its_level():
    truth = log_ratios(shape=(600, 20)) + 25
    holes = np.where(np.arange(600)[:, None] < 300, np.arange(20) < 9, np.arange(20) >= 11)
    holes[0, 9:11] = True
    assert np.abs(fill(truth, holes)[0] - 25).max() < 5


def test_levels_alone_do_not_look_like_skill():
    rng = np.random.default_rng(0)
    levels_and_noise = rng.normal(25, 3, (300, 1)) + rng.normal(0, 0.3, (300, 8))
    assessment = genefill.assess(np.where(scattered(shape=(300, 8)), np.nan, levels_and_noise))
    assert assessment.metrics["pearson"] > 0.99
    assert abs(assessment.metrics["error_removed"]) < 0.05
    assert assessment.verdict == NO_BETTER


def test_the_accuracy_is_unknown_where_no_like_entries_can_be_held_out(cli):
    holes = np.zeros(SHAPE, bool)
    holes[4:, 0] = True
    save(log_ratios(), holes)
    said = cli("complete", "m.tsv").output
    assert UNKNOWN in said
    assert "RMSE" not in said


def test_holes_between_blocks_that_share_nothing_stay_missing(cli):
    between = (np.arange(SHAPE[0])[:, None] < 150) != (np.arange(SHAPE[1]) < 10)
    save(log_ratios(), between | scattered())
    said = cli("complete", "m.tsv").output
    assert "3,000 holes" in said
    assert "2 blocks that share no row or column" in said
    for part in ("", ".lower"):
        assert np.isnan(written(part)[between]).all()
    assert np.isfinite(written()[~between]).all()


def test_a_network_that_joins_two_blocks_of_a_map_fills_between_them():
    dataset = Synthetic(genes=160, symmetric=True, network_noise=0).load()
    in_first = np.arange(160) < 80
    between = in_first[:, None] != in_first
    frame = pd.DataFrame(np.where(between, np.nan, dataset.values), dataset.rows, dataset.rows)
    fit = genefill.fit(frame, solver="auto", networks=dict(dataset.priors))
    truth = dataset.values[between]
    assert np.corrcoef(truth, fit.estimate.to_numpy()[between])[0, 1] > 0.4
    assert np.mean((fit.lower.to_numpy()[between] <= truth) & (truth <= fit.upper.to_numpy()[between])) > 0.8
    assessment = genefill.assess(frame, networks=dict(dataset.priors))
    assert next(iter(assessment.metrics)).startswith("unmeasured_")


def test_a_network_that_knows_few_genes_points_to_aliases(cli):
    save(log_ratios(), scattered())
    pd.DataFrame([("G1", "G2"), ("YAL001C", "YAL002W")]).to_csv("net.csv", index=False, header=False)
    said = cli("complete", "m.tsv", "--network", "net.csv").output
    assert "knows only 1% of the genes" in said
    assert "--aliases" in said


def test_the_sheet_that_was_read_is_printed(cli):
    pd.DataFrame(np.where(scattered(), np.nan, log_ratios())).add_prefix("S").to_excel("m.xlsx", sheet_name="day 2")
    assert "the matrix is on the sheet 'day 2'" in cli("complete", "m.xlsx", "--solver", "mean").output
