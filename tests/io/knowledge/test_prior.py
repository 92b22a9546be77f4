import networkx as nx
import pytest

from engine.data.prior import KnownBias, KnownEdge, Prior
from engine.data.read_options import ReadOptions
from engine.errors import InputError
from engine.io.knowledge.prior import read_prior
from engine.io.networks.edge_table import read_network
from engine.load.dataset import read_dataset

RULES = "source,target,rule\n"


def test_pallas_files_agree_with_the_true_network(shared_data):
    folder = shared_data / "p53"
    dataset = read_dataset([folder / "rnaseq.tsv"], ReadOptions("series"))
    prior = read_prior([folder / "known_net.txt", folder / "known_bias.txt"], dataset)
    truth = [line.split(",") for line in (folder / "truth.csv").read_text().split()[1:]]
    rules = {(a, b): "activates" if sign == "1" else "inhibits" for a, b, sign in truth}
    assert len(prior.edges) == 12
    assert all(e.rule == rules.get((e.source, e.target), "forbidden") for e in prior.edges)
    assert prior.biases == tuple(KnownBias(gene, False) for gene in "BCD")


def test_gene_numbers_count_columns_that_were_left_out(read, write, series):
    path = write("Source\tTarget\tInteraction\n2\t3\t-1\n1\t2\t0\n", "known_net.txt")
    assert read_prior([path], read(series.assign(G1=0))).edges == (
        KnownEdge("G2", "G3", "inhibits"),
    )


def test_tables_combine_and_a_sign_refines_required(read, write, series):
    paths = [
        write(RULES + "g1,G2,required\nG2,G1,Required\nG3,G3,inhibits\n", "a.csv"),
        write(RULES + "G1,g2 ,activates\nG3,G3,required\n", "b.csv"),
        write("gene;bias\ng2;0,5\nG3;off\n", "c.csv"),
    ]
    edges = [("G1", "G2", "activates"), ("G2", "G1", "required"), ("G3", "G3", "inhibits")]
    assert read_prior(paths, read(series)) == Prior(
        tuple(KnownEdge(*edge) for edge in edges), (KnownBias("G2", True), KnownBias("G3", False))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULES + "PKA,PKC,required\nPKA,PKC,forbidden", "row 3: .* contradicts p.csv, row 2"),
        (RULES + "PKA,PKC,activates\nPKA,PKC,inhibits", "row 3: .* contradicts"),
        (RULES + "PKA,PKCa,required", 'row 2: .* Did you mean "PKC"'),
        (RULES + "PKA,ones,required", 'row 2: "ones" .* always 1'),
        (RULES + "PKA,PKC", 'row 2, column "rule": the cell is empty'),
        (RULES + "PKA,PKA,required", '"PKA" to itself'),
        ("gene,bias\nPKA,0.5", "biases apply to time series"),
        ("gene,bias\nPKA,0.5\n3,-0.5", "row 3: .* contradicts"),
        ("gene,bias\nPKA,3", 'row 2, column "bias"'),
        ("source,target,interaction\n0,1,1", "no gene number 0"),
        ("source,target,interaction\n1,2,2", 'column "interaction"'),
        ("this,that\nPKA,PKC", "needs the columns source, target"),
        ("source,target\nPKA,PKCa", 'row 2: .* Did you mean "PKC"'),
        ("source,target\nA,B\nC,D", "It names A, B, C, D, and the data have praf, pmek"),
        ("source,target,interaction\nPKA,PKC,1\nPKA,PKC,0", "row 3: .* contradicts"),
        ("source,target,directed\nPKA,PKC,false", "none of its edges has a direction"),
    ],
)
def test_impossible_prior_is_refused(read, write, cells, text, message):
    with pytest.raises(InputError, match=f"p.csv.*{message}"):
        read_prior([write(text, "p.csv")], read(cells.assign(ones=1)))


GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="i" for="edge" attr.name="interaction"/><graph edgedefault="directed">
<node id="g1"/><node id="G2"/><node id="G3"/><edge source="g1" target="G2"/>
<edge source="G2" target="G3"><data key="i">represses</data></edge>
<edge source="g1" target="G3" directed="false"/></graph></graphml>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.csv", "source,target,sign,directed\ng1,G2,n/a,\nG2,G3,-1.00,true\nG1,G3,1,false"),
        ("n.csv", "source,interaction,target\ng1,pd,G2\nG2,inhibits,G3\nG1,interacts with,G3"),
        ("n.sif", "\ufeffg1 pd G2\r\nG2  inactivates G3\r\nG3\r\nG1 interacts-with G3\r\n"),
        ("n.SIF", "g1\tacts on\tG2\nG2\t-1\tG3\n\nG1\tin complex with\tG3"),
        ("n.graphml", GRAPHML),
    ],
)
def test_network_requires_its_directed_edges_with_the_signs_it_gives(
    read, write, series, name, text
):
    remarks = []
    prior = read_prior([write(text, name)], read(series), remarks.append)
    assert prior.edges == (KnownEdge("G1", "G2", "required"), KnownEdge("G2", "G3", "inhibits"))
    assert remarks[0].lower().endswith("not required: g1 – g3.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("PKA pp PKC\nPKC praf", "line 2: a line needs a source, a relation and a target"),
        ("PKA,pp,PKC", "there is no edge"),
    ],
)
def test_impossible_sif_is_refused(read, write, cells, text, message):
    with pytest.raises(InputError, match=f"n.sif.*{message}"):
        read_prior([write(text, "n.sif")], read(cells))


def test_greek_letter_in_a_short_sif_file_is_read(read, write, cells):
    dataset = read(cells.rename(columns={"PKC": "NFκB"}))
    assert read_prior([write("PKA\tpd\tNFκB\n", "n.sif")], dataset).edges[0].target == "NFκB"


def test_graphml_edge_without_a_sign_takes_the_default_of_its_key(tmp_path):
    graph = nx.DiGraph([("A", "B"), ("B", "C", {"sign": 1})], edge_default={"sign": -1})
    nx.write_graphml(graph, tmp_path / "known.graphml")
    assert [edge.sign for edge in read_network(tmp_path / "known.graphml").edges] == [-1, 1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "source,target,type\nPKA,PKC,forbidden"),
        ("p.csv", "source,target,why,what\nPKA,PKC,a paper,Forbidden"),
        ("p.tsv", "PKA\tPKC\t0"),
        ("p.sif", "PKA forbidden PKC"),
    ],
)
def test_row_that_denies_an_edge_forbids_it(read, write, cells, name, text):
    prior = read_prior([write(text, name)], read(cells))
    assert prior.edges == (KnownEdge("PKA", "PKC", "forbidden"),)


def test_database_gives_its_edges_among_measured_variables(read, write, cells):
    rows = [
        *("PKA PKC Activation", "PKA PKC Repression", "PKC PKC Activation", "PKA ones Unknown"),
        *("pka praf Unknown", "pka praf Repression", "TP53 praf Activation", "TP53 MDM2 Unknown"),
    ]
    path, said = write("".join(f"{row} 1\n" for row in rows).replace(" ", "\t"), "db.tsv"), []
    assert read_prior([path], read(cells.assign(ones=1)), said.append).edges == (
        KnownEdge("PKA", "PKC", "required"),
        KnownEdge("PKA", "praf", "inhibits"),
    )
    for words in ("other 3 have a name", "ones, TP53, MDM2", "those of PKC", "none: PKA → PKC"):
        assert words in " ".join(said)


def test_rules_that_are_mostly_of_other_genes_are_a_database_too(read, write, cells):
    path = write(RULES + "PKA,PKC,inhibits\nA,B,activates\nC,PKA,forbidden", "p.csv")
    assert read_prior([path], read(cells)).edges == (KnownEdge("PKA", "PKC", "inhibits"),)


def test_one_requires_an_edge_of_either_sign_in_a_gold_standard(read, write, series):
    prior = read_prior([write("G1\tG2\t1\nG2\tG1\t0\n", "gold.tsv")], read(series))
    assert prior.edges == (KnownEdge("G1", "G2", "required"), KnownEdge("G2", "G1", "forbidden"))
