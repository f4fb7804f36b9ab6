from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill import Refusal
from genefill.data.labels import aliases_of, matches
from genefill.datasets.published import InteractionMap
from genefill.io.links import read_binding, read_priors
from genefill.io.ontology import propagated, read_gaf

GENES = pd.Index(["A", "B", "C"])


def saved(text, name="net.txt"):
    Path(name).write_text(text)
    return name


def link_weights(source, aliases=None):
    """The weights of A–B, A–C and B–C."""
    (network,) = read_priors(source, None, aliases).values()
    return network.among(GENES).toarray()[np.triu_indices(3, 1)].tolist()


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("A\tB\nb\tc\nA\tZ\nB\tA\n", "n.txt", [1, 0, 1]),
        ("My network\n\nfrom;to;weight\nA;B;0,5\n;;\nB;C;2\n", "n.csv", [0.5, 0, 2]),
        ("# gene gene\nA   B\nB  C\n", "n.txt", [1, 0, 1]),
        ("A\tpp\tB\nB\tpp\tC\n", "n.txt", [1, 0, 1]),
        ("weight,to,from,pmid\n0.5,A,B,123\n2,B,C,124\n", "n.csv", [0.5, 0, 2]),
        ("from;to;weight\nA;B;0,5\nB;C;2,5\n", "n.csv", [0.5, 0, 2.5]),
        ("A pp B C\nZ\n", "n.sif", [1, 1, 0]),
        (",A,B,C\nA,0,2,0\nB,2,0,1\nC,0,1,0\n", "n.csv", [2, 0, 1]),
        ("protein1 protein2 fusion combined_score\n4932.A 4932.B 0 900\n4932.B 4932.C 7 150\n", "n.txt", [900, 0, 0]),
    ],
)
def test_network_files(text, name, expected):
    assert link_weights(saved(text, name)) == expected


def test_a_weight_is_never_guessed():
    path = saved("a,b,score,year\nA,B,2,2001\nB,C,5,2002\n")
    with pytest.raises(Refusal, match="could be weighted by score, year"):
        link_weights(path)
    assert link_weights({"path": path, "weight": "score", "threshold": 3}) == [0, 0, 5]


def test_strings_aliases_lead_to_the_matrixs_names():
    aliases = saved(
        "#string_protein_id\talias\tsource\n9606.P1\tA\tx\n9606.P2\tC\tx\n9606.P2\tB\tx\n9606.P3\tB\tx\n", "al.txt"
    )
    network = saved("9606.P1 9606.P2\n9606.P1 9606.P3\n")
    # B names two proteins, so it matches neither.
    assert link_weights(network, aliases) == [0, 1, 0]


def test_labels_match_across_names_case_and_alleles():
    aliases = aliases_of([("YAL017W", "PSK1")])
    labels = pd.Index(["PSK1 - DELETION", "yal017w_DAmP", "psk1-4", "NKX2-1", "dl", "Dl"])
    genes = pd.Index(["YAL017W", "NKX2", "Dl"])
    assert matches(labels, genes, aliases).toarray().tolist() == [
        [1, 0, 0],
        [1, 0, 0],
        [1, 0, 0],
        [0, 0, 0],  # NKX2-1 is a gene, and no allele of NKX2.
        [0, 0, 0],  # The matrix has both dl and Dl, so case tells them apart.
        [0, 0, 1],
    ]


def test_gaf_exclusions_and_ancestors():
    def row(gene, term, qualifier="", paper="PMID:1", evidence="IDA"):
        return f"DB\tid{gene}\t{gene}\t{qualifier}\tGO:{term}\t{paper}\t{evidence}\t\tP\t\tORF{gene}\n"

    rows = [
        row("A", 1),
        row("B", 1),
        row("C", 1, "NOT"),
        row("C", 1, evidence="IGI"),
        row("C", 1, paper="X:2|PMID:9"),
        row("C", 2),
    ]
    path = Path(saved("!gaf-version: 2.0\n" + "".join(rows)))
    gaf = read_gaf(path, excluded_papers=[9])
    assert gaf.features(pd.Index(["orfa", "idB", "C"])).toarray().tolist() == [[1, 0], [1, 0], [0, 1]]

    obo = saved("[Term]\nid: GO:1\nname: x\nis_a: GO:2 ! y\n\n[Term]\nid: GO:2\nname: y\n", "go.obo")
    assert propagated(gaf, Path(obo)).features(GENES).toarray().tolist() == [[1, 1], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("T1\tA\nT2\tB\n", "b.tsv"),
        ("target\ttf\nA\tT1\nB\tT2\n", "b.tsv"),
        ("T1 pd A\nT2 pd B\nT1 pp C\n", "b.sif"),
        ("gene,T1,T2\nA,1e-5,0.5\nB,0.01,0\nC,0.9,0.3\n", "b.csv"),
        ("tf,target,p_value\nT1,A,1e-4\nT2,B,1e-9\nT1,C,0.4\n", "b.csv"),
    ],
)
def test_binding_files(text, name):
    assert read_binding(saved(text, name)).features(GENES).toarray().tolist() == [[1, 0], [0, 1], [0, 0]]


def test_the_yeast_priors_reach_orfs_names_and_alleles(real_data):
    esp = InteractionMap("esp").load()
    degrees = esp.priors["ppi"].among(esp.rows).sum(axis=1)
    assert np.count_nonzero(degrees) == 318

    signalling = InteractionMap("signalling").load()
    assert signalling.priors["ppi"].covers(signalling.rows).mean() > 0.95
