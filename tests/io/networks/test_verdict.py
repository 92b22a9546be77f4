"""The verdict, candidates, groups and the later columns, as other programs read them."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pygraphviz
import pytest

from engine.io.networks.edge_table import read_network
from engine.io.networks.registry import EXPORTS, export
from engine.network.network import Edge, Network
from engine.network.shown import Candidate
from engine.network.verdict import Verdict

ALIKE = ('a "b" <c>\\', "C")
NETWORK = Network(
    ("A", "B", *ALIKE, "E"),
    (
        Edge("A", "B", True, 1, 0.95, False, 0.99, 0.5, "treatment", 8),
        Edge("B", "C", True, -1, 0.95, False, 0.7, -0.25, "shape", 0),
        Edge("A", "C", False, 1, 0.6),
    ),
    verdict=Verdict("unsupported", ('It missed "<x>\\".', "Twice.")),
    candidates=(Candidate("E", "A", confidence=0.2),),
    alike=(ALIKE,),
    donors=8,
)


@pytest.fixture
def exported(tmp_path):
    def write(suffix, network=NETWORK):
        export(network, path := tmp_path / f"net{suffix}")
        return path

    return write


@pytest.mark.parametrize("suffix", [".csv", ".graphml"])
def test_effect_basis_and_donors_read_back(exported, suffix):
    assert read_network(exported(suffix)).edges == NETWORK.edges


def test_new_columns_follow_all_the_old_ones(exported):
    labelled = replace(NETWORK, required=(("A", "B"),), tuned_on_answer=True)
    assert list(pd.read_csv(exported(".csv", labelled)).columns[6:]) == [
        *("direction_confidence", "imposed", "tuned_on_answer", "effect", "basis", "donors")
    ]


def test_other_uses_of_those_headings_are_no_error(write):
    path = write("source,target,effect,basis,donors\nA,B,up,a paper,1.5\n")
    assert read_network(path).edges == (Edge("A", "B"),)


def test_graph_files_hold_the_verdict_and_groups(exported):
    aspects = {k: v for each in json.loads(exported(".cx2").read_text()) for k, v in each.items()}
    for about in (nx.read_graphml(exported(".graphml")).graph, aspects["networkAttributes"][0]):
        assert (about["verdict"], about["all_donors"]) == ("unsupported", 8)
        assert about["verdict_reasons"] == " ".join(NETWORK.verdict.reasons)
        assert json.loads(about["alike"]) == [list(ALIKE)]
    assert [each["v"]["head"] for each in aspects["edges"]] == ["triangle", "open_square", "none"]
    graph = pygraphviz.AGraph(exported(".dot"))
    assert graph.graph_attr["verdict"] == "unsupported"
    assert graph.graph_attr["label"].startswith("Unsupported")
    assert graph.get_edge("B", "C").attr["basis"] == "shape"


@pytest.mark.parametrize("row", [row for row in EXPORTS if not row.sized], ids=lambda r: r.suffix)
def test_only_figures_hold_candidates(row):
    network = replace(NETWORK, edges=NETWORK.edges[:2], biases=(0.5,) * 5)
    positions = {name: (90.0 * at, 0.0) for at, name in enumerate(network.nodes)}
    bare = replace(network, candidates=())
    assert row.contents(network, positions)[0] == row.contents(bare, positions)[0]


def test_figure_tells_sure_arrows_from_doubtful_ones_and_from_candidates(exported):
    root = ElementTree.parse(exported(".svg"))
    groups = {group.findtext("{*}title"): group for group in root.findall(".//{*}g")}
    sure, doubtful, candidate = (groups[key] for key in ("n0->n1", "n1->n3", "n4->n0"))
    assert [each.find("{*}polygon").get("fill") for each in (sure, doubtful)] == ["#0072b2", "none"]
    line = candidate.find("{*}path")
    assert line.get("stroke") == "#555555" and "stroke-dasharray" in line.attrib
    text = " ".join(each.text for each in root.findall(".//{*}text"))
    for words in ("Unsupported", "direction in doubt", "not a finding", f"≈1 {ALIKE[0]}, C"):
        assert words in text
    assert [each.text for each in groups["n3"].findall("{*}text")] == ["C", "≈1"]
