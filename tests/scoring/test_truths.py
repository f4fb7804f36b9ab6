"""A user's truths reach their genes under any name, and are refused if they cover too few."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from genefill import Fit, Refusal, metrics
from genefill.data.priors import BINDING, Annotations
from genefill.datasets.published import InteractionMap
from genefill.io.complexes import read_complexes
from genefill.io.file import File
from genefill.scoring.base import Scores, Trial
from genefill.scoring.modules import Modules
from genefill.scoring.selection import select

NAMES = [f"name{number}" for number in range(60)]
ORFS = [f"ORF{number}" for number in range(60)]
CLUSTERING = {"clustering": {"_target_": "genefill.scoring.clustering.Clustering"}}


def saved(name, rows):
    Path(name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return Path(name)


def loaded(genes=NAMES, kind="interactions", **options):
    """60 genes × 10 others, where each run of five genes shares a profile."""
    rng = np.random.default_rng(0)
    values = np.repeat(rng.normal(size=(12, 10)), 5, axis=0) + rng.normal(0, 0.01, (60, 10))
    pd.DataFrame(values, genes, list("abcdefghij")).to_csv("matrix.csv")
    return File(Path("matrix.csv"), kind=kind, genes_in="rows", **options).load()


def scored(dataset, asked, **outputs):
    scorers, _ = select(asked, dataset, tuple(outputs), hides=False)
    scores = Scores()
    for scorer in scorers:
        scores |= scorer.score(Trial(dataset, dataset.problem(), None, Fit(**outputs)))
    return scores


def clustering_metrics(dataset):
    return scored(dataset, CLUSTERING, estimate=dataset.values).metrics


@pytest.fixture
def aliases():
    return saved("aliases.tsv", zip(ORFS, NAMES, strict=True))


def complexes_of(genes):
    return saved("complexes.tsv", [(gene, f"c{number // 5}") for number, gene in enumerate(genes)])


def test_complexes_that_match_five_genes_are_refused_until_aliases_match_the_rest(aliases):
    complexes = complexes_of(NAMES[:5] + ORFS[5:])
    with pytest.raises(Refusal, match=r"'complexes' covers only 5 of the matrix's 60 .*ORF10.*name0.*dataset.aliases"):
        clustering_metrics(loaded(complexes=complexes))
    found = clustering_metrics(loaded(complexes=complexes, aliases=aliases))
    assert found["truth_covered.complexes"] == 60
    assert metrics.direction("truth_covered.complexes") == 0


def test_a_short_list_of_complexes_is_refused_as_too_small():
    with pytest.raises(Refusal, match=r"covers only 10 .* too small"):
        clustering_metrics(loaded(complexes=complexes_of(NAMES[:10])))


def test_one_complex_alone_gives_no_score():
    complexes = saved("complexes.tsv", [(gene, "all") for gene in NAMES[:30]])
    assert np.isnan(clustering_metrics(loaded(complexes=complexes))["complex_aupr"])


@pytest.mark.parametrize("genes", [ORFS, NAMES])
@pytest.mark.parametrize("pubmed_ids", [[], [123]])
def test_cyc2008s_layout_matches_orfs_and_names(genes, pubmed_ids):
    rows = [["ORF", "Name", "Complex", "PubMed_id", "Method"]]
    for number in range(60):
        # Only a complex's first row has the further columns.
        details = [] if number % 5 else [*pubmed_ids, '"two-hybrid,MS"']
        rows.append([ORFS[number], NAMES[number], f'"c{number // 5}, large"', *details])
    dataset = loaded(genes, complexes=saved("cyc.txt", rows))
    assert dataset.truths["complexes"].table.shape == (60, 12)
    found = clustering_metrics(dataset)
    assert found["truth_covered.complexes"] == 60
    assert found["complex_aupr"] == pytest.approx(1)


def test_headings_give_the_order_and_genes_with_no_complex_share_none():
    rows = [("complex", "gene"), ("x y", "A"), ("x\N{NO-BREAK SPACE}y", "B"), ("NA", "C"), ("NA", "D"), ("", "E")]
    complexes = read_complexes(saved("c.tsv", rows))
    assert (complexes.genes.tolist(), complexes.terms.tolist()) == (["A", "B"], ["x y"])


def test_a_column_of_names_is_not_taken_for_complexes():
    with pytest.raises(Refusal, match="hardly any genes share a complex"):
        read_complexes(saved("c.tsv", [(orf, name, "x") for orf, name in zip(ORFS, NAMES, strict=True)]))


def test_the_published_cyc2008_gives_what_the_named_dataset_has(real_data):
    complexes = read_complexes(real_data / "priors" / "CYC2008_complex.tab.txt")
    assert complexes.table.shape == (1627, 408)  # Pu et al., 2009
    by_orf, by_name = complexes.features(pd.Index(["YKR068C", "bet3"])).toarray() > 0
    assert complexes.terms[by_orf].tolist() == complexes.terms[by_name].tolist() == ["TRAPP complex"]
    esp = InteractionMap("esp").load()
    assert (complexes.features(esp.rows) != esp.truths["complexes"].features(esp.rows)).nnz == 0


def test_a_gold_standard_takes_aliases(aliases):
    gold = saved("gold.tsv", [(NAMES[0], NAMES[1]), *pairwise(ORFS[1:41])])
    chain = np.eye(60, k=1) * (np.arange(60) <= 40)
    with pytest.raises(Refusal, match=r"'gold' covers only 2 .*dataset.aliases"):
        scored(loaded(kind="expression", gold=gold), {}, network=chain)
    found = scored(loaded(kind="expression", gold=gold, aliases=aliases), {}, network=chain).metrics
    assert (found["truth_covered.gold"], found["aupr"]) == (41, 1)


def test_go_takes_aliases_and_an_ontology_names_its_terms(aliases):
    rows = [("DB", orf, orf, "", f"GO:{number // 10}", "", "IDA", "", "P", "", "") for number, orf in enumerate(ORFS)]
    gaf = saved("go.gaf", rows)
    obo = saved("go.obo", [["[Term]"], ["id: GO:0"], ["name: budding"]])
    first_ten = (np.arange(60) < 10)[None] + 0.01
    with pytest.raises(Refusal, match="'go' covers only 0"):
        scored(loaded(kind="expression", go=gaf), {}, modules=first_ten)
    scores = scored(loaded(kind="expression", go=gaf, ontology=obo, aliases=aliases), {}, modules=first_ten)
    assert scores.metrics["truth_covered.go"] == 60
    assert scores.tables["module_terms"].term.tolist() == ["GO:0 budding"]
    with pytest.raises(Refusal, match="must be an OBO file"):
        loaded(go=gaf, ontology=gaf)


def test_bulk_levels_and_differential_genes_take_aliases(aliases):
    bulk = saved("bulk.tsv", [("gene", "level"), *zip(ORFS[:50], range(50), strict=True), (NAMES[3], 99)])
    differential = saved("differential.txt", [[orf] for orf in ORFS[:7]])
    for truth in ({"bulk": bulk}, {"differential": differential}):
        with pytest.raises(Refusal, match=r"covers only [01] .*dataset.aliases"):
            loaded(kind="expression", **truth)
    truths = loaded(kind="expression", bulk=bulk, differential=differential, aliases=aliases).truths
    np.testing.assert_array_equal(truths["bulk"], [0, 1, 2, 99, *range(4, 50), *[np.nan] * 10])
    assert np.flatnonzero(truths["differential"]).tolist() == list(range(7))


def test_bulk_levels_may_come_before_their_genes_but_must_be_there():
    swapped = saved("bulk.tsv", [("level", "gene"), *enumerate(NAMES)])
    assert loaded(kind="expression", bulk=swapped).truths["bulk"].tolist() == list(range(60))
    with pytest.raises(Refusal, match="no number beside"):
        loaded(kind="expression", bulk=saved("bulk.tsv", [(gene, "NA") for gene in NAMES]))


def test_aliases_with_nothing_to_match_are_refused(aliases):
    with pytest.raises(Refusal, match="no network was given"):
        loaded(aliases=aliases)


def test_a_modules_factors_get_fishers_p_value():
    binding = Annotations.of(NAMES, ["T1"] * 8 + ["T2"] * 52)
    dataset = replace(loaded(kind="expression"), priors={BINDING: binding})
    module = np.isin(np.arange(60), [0, 1, 2, 3, 4, 59])[None] + 0.01
    table = Modules().score(Trial(dataset, dataset.problem(), None, Fit(modules=module))).tables["module_factors"]
    p_value = stats.fisher_exact([[5, 1], [3, 51]], "greater").pvalue
    assert table.columns.tolist() == ["module", "factor", "targets", "p", "corrected"]
    assert table.to_numpy().tolist() == [["M1", "T1", 5, pytest.approx(p_value), pytest.approx(2 * p_value)]]
