import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genefill import Refusal
from genefill.data.checksum import checksum
from genefill.data.labels import aliases_of, matches
from genefill.datasets.published import InteractionMap
from genefill.io.links import read_binding, read_network, read_priors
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
        row("C", 1, evidence="HGI"),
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


def biogrid(*more):
    """A TAB 3 table up to its scores. A–B and B–C are physical, A–C is genetic, and C has no symbol."""
    names = {"A": ("1", "YAL001C", "A"), "B": ("2", "-", "B"), "C": ("3", "C", "-")}
    rows = []
    for first, second, system, organisms in [
        ("A", "B", "Two-hybrid", (4932, 4932)),
        ("A", "C", "Negative Genetic", (4932, 4932)),
        ("B", "C", "Affinity Capture-MS", (4932, 4932)),
        *more,
    ]:
        entrez, systematic, symbols = zip(names[first], names[second], strict=True)
        kind = "genetic" if "Genetic" in system else "physical"
        rows.append(
            [7, *entrez, 11, 12, *systematic, *symbols, "-", "-", system, kind, "X (2005)", 5, *organisms, "-", 2]
        )

    def of_both(*headings):
        return [f"{heading} Interactor {side}" for heading in headings for side in "AB"]

    interactors = of_both("Entrez Gene", "BioGRID ID", "Systematic Name", "Official Symbol", "Synonyms")
    evidence = ["Experimental System", "Experimental System Type", "Author", "Publication Source"]
    header = ["#BioGRID Interaction ID", *interactors, *evidence, *of_both("Organism ID"), "Throughput", "Score"]
    return pd.DataFrame(rows, columns=header)


def tabbed(frame, **options):
    return frame.to_csv(sep="\t", index=False, **options)


def zipped(*names):
    with zipfile.ZipFile("download.zip", "w") as archive:
        for name in names:
            archive.writestr(name, tabbed(biogrid()))
    return "download.zip"


BIOGRID_AS_USERS_HAVE_IT = {
    "downloaded": lambda table: saved(tabbed(table)),
    "zipped": lambda table: zipped("BIOGRID.tab3.txt"),
    "titled": lambda table: saved("BioGRID, June\n\n" + tabbed(table)),
    "grepped": lambda table: saved(tabbed(table, header=False)),
    "concatenated": lambda table: saved(tabbed(table) * 2),
    "through R": lambda table: saved(table.rename(columns=lambda name: name.replace(" ", ".")).to_csv(), "b.csv"),
    "a DataFrame": lambda table: table,
    "cut": lambda table: saved("A\tB\tTwo-hybrid\nA\tC\tSynthetic Lethality\nB\tC\tPCA\n"),
    "TAB 1": lambda table: saved(
        "INTERACTOR_A\tINTERACTOR_B\tOFFICIAL_SYMBOL_A\tOFFICIAL_SYMBOL_B\tEXPERIMENTAL_SYSTEM\n"
        "Y1\tY2\tA\tB\tPCA\nY1\tC\tA\tN/A\tDosage Rescue\nY2\tC\tB\tN/A\tPCA\n"
    ),
}


@pytest.mark.parametrize("form", BIOGRID_AS_USERS_HAVE_IT)
def test_biogrid_gives_only_its_physical_rows(form):
    source = BIOGRID_AS_USERS_HAVE_IT[form](biogrid())
    assert link_weights(source) == [1, 0, 1]
    assert "genetic interactions were left out" in read_network(source).notes[0]


def test_biogrid_is_by_symbol_and_matches_other_names():
    network = read_network(biogrid())
    assert list(network.genes) == ["A", "B", "C"]
    assert network.among(pd.Index(["yal001c", "2"])).toarray().tolist() == [[0, 1], [1, 0]]
    assert not network.covers(pd.RangeIndex(4)).any()
    assert checksum(network) == checksum(read_network(biogrid().drop(index=1)))


def test_biogrid_keeps_to_one_organism():
    assert link_weights(biogrid(("A", "C", "PCA", (4932, 9606)))) == [1, 0, 1]
    with pytest.raises(Refusal, match="mixes organisms"):
        link_weights(biogrid(("A", "C", "PCA", (9606, 9606))))


def test_links_that_could_mislead_are_refused():
    with pytest.raises(Refusal, match="MITAB"):
        read_network(saved('x:A\tx:C\tpsi-mi:"MI:0794"(synthetic genetic interaction)\n' * 3))
    with pytest.raises(Refusal, match="holds 2 files"):
        read_network(zipped("yeast.tab3.txt", "human.tab3.txt"))
    with pytest.raises(Refusal, match=r"line 5 .* cut short"):
        read_network(saved(tabbed(biogrid()) + "8\t1\t3"))
    for name in ("b.sif", "b.txt"):
        with pytest.raises(Refusal, match="no `pd` row"):
            read_binding(saved("T1\tpp\tA\n", name))


@pytest.mark.parametrize("name", ["n.txt", "n.sif", "n.zip"])
@pytest.mark.parametrize("text", ["", "\n", "A\n", "#a\tb\n", "!gaf-version: 2.2\n", "#a\tb\tc\n#\n", "\t\t\n"])
@pytest.mark.parametrize("read", [read_network, read_binding])
def test_a_file_with_no_link_is_refused(read, text, name):
    with pytest.raises(Refusal):
        read(saved(text, name))


@pytest.mark.parametrize("text", ["from,weight\nA,0.5\nB,0.25\n", "from,to,weight\nA,,0.5\nB,,0.25\nC,,2\n"])
def test_a_list_that_lost_a_column_of_genes_is_refused(text):
    with pytest.raises(Refusal, match=r"two (columns of )?genes"):
        read_network(saved(text, "n.csv"))
