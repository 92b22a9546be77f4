import csv
import re
import struct
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest

from engine.errors import InputError
from engine.io.figures import network as figure
from engine.io.networks.edge_table import read_network
from engine.io.networks.registry import EXPORTS, export
from engine.network.network import Edge, Network
from engine.report.outputs import check_output
from engine.system.atomic_write import write_atomically

NAMES = ("p44/42", "NF-κB", "14-3-3", 'a "b" <c>', r"a\Nb", "a:b", "=SUM(A1)", "<script>", "'@x")
NETWORK = Network(
    (*NAMES, "&amp;"),
    tuple(
        Edge(NAMES[at], NAMES[at + 1], at != 2, -1 if at % 3 else 1, at / 8, at == 4, 1 - at / 16)
        for at in range(8)
    ),
    score=-12.5,
)


def exported(tmp_path, suffix, network=NETWORK, positions=None):
    export(network, path := tmp_path / f"net{suffix}", positions)
    return path


def test_edge_table_reads_back(tmp_path):
    assert read_network(exported(tmp_path, ".csv")) == Network(NAMES, NETWORK.edges)


def test_retyped_header_keeps_its_column(write):
    network = read_network(write("Source;Target;Direction Confidence\nA;B;0,75\n"))
    assert network.edges == (Edge("A", "B", direction_confidence=0.75),)


def test_edge_table_has_the_documented_form(tmp_path):
    network = Network(("A", "B"), (Edge("A", "B", directed=False, sign=-1),))
    assert exported(tmp_path, ".csv", network).read_text() == (
        "source,target,directed,sign,confidence,assumed,direction_confidence,effect,basis\n"
        "A,B,false,-1,,false,,,\n"
    )


@pytest.mark.parametrize("suffix", [".csv", ".adjacency.csv"])
def test_no_cell_is_a_formula(tmp_path, suffix):
    with exported(tmp_path, suffix).open(encoding="utf-8") as file:
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-1"}


def test_adjacency_has_sources_in_rows(tmp_path):
    network = Network(tuple("ABCD"), (Edge("A", "B", sign=-1), Edge("B", "C", directed=False)))
    matrix = pd.read_csv(exported(tmp_path, ".adjacency.csv", network), index_col=0)
    assert list(matrix.index) == list(matrix.columns) == list("ABCD")
    assert matrix.to_numpy().tolist() == [[0, -1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


def test_networkx_reads_the_graphml(tmp_path):
    graph = nx.read_graphml(exported(tmp_path, ".graphml"))
    assert tuple(graph) == NETWORK.nodes
    assert tuple(Edge(a, b, **data) for a, b, data in graph.edges(data=True)) == NETWORK.edges


def test_graphml_reads_back_and_so_does_that_of_networkx(tmp_path):
    assert read_network(exported(tmp_path, ".graphml")) == NETWORK
    nx.write_graphml(nx.Graph([("A", "B")]), tmp_path / "other.graphml")
    assert read_network(tmp_path / "other.graphml").edges == (Edge("A", "B", directed=False),)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.csv", "this,that\nA,B\n", "needs the columns source, target"),
        ("n.csv", "source,target\nA,B\nC,\n", 'row 3, column "target"'),
        ("n.csv", "source,target,directed\nA,B,maybe\n", 'row 2, column "directed"'),
        ("n.graphml", "<graphml><graph>", "not valid GraphML"),
    ],
)
def test_bad_network_is_refused(write, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_network(write(text, name))


@pytest.mark.parametrize("tuned", [False, True])
def test_tuning_on_the_answer_is_labelled_wherever_it_can_be(tmp_path, tuned):
    network = replace(NETWORK, tuned_on_answer=tuned)
    for suffix in (".csv", ".graphml"):
        assert read_network(exported(tmp_path, suffix, network)).tuned_on_answer == tuned
    assert (b"Tuned on the answer" in exported(tmp_path, ".svg", network).read_bytes()) == tuned


def test_svg_keeps_names_as_text_where_they_were_placed(tmp_path):
    positions = {name: (100.0 * (at % 2), 60.0 * at) for at, name in enumerate(NETWORK.nodes)}
    root = ElementTree.parse(exported(tmp_path, ".svg", positions=positions))
    drawn = {t.text: (float(t.get("x")), float(t.get("y"))) for t in root.findall(".//{*}text")}
    left, top = drawn[NAMES[0]]
    for name, (x, y) in positions.items():
        assert drawn[name] == pytest.approx((left + x, top + y), abs=1)


def test_svg_tells_the_kinds_of_edge_apart(tmp_path):
    root = ElementTree.parse(exported(tmp_path, ".svg"))
    groups = {g.findtext("{*}title"): g for g in root.findall(".//{*}g")}
    widths = []
    for at, edge in enumerate(NETWORK.edges):
        group = groups[f"n{at}->n{at + 1}"]
        line, sure = group.find("{*}path"), edge.confidence >= 0.5
        colour = "#0072b2" if edge.sign > 0 else "#d55e00"
        assert line.get("stroke") == (colour if sure else "#555555")
        assert ("stroke-dasharray" in line.attrib) == (edge.assumed or not sure)
        assert (group.find("{*}polygon") is not None) == edge.directed
        widths += [float(line.get("stroke-width"))] if sure else []
    assert widths == sorted(set(widths))


def test_opposite_edges_do_not_hide_each_other(tmp_path):
    network = Network(("A", "B"), (Edge("A", "B"), Edge("B", "A", sign=-1)))
    root = ElementTree.parse(exported(tmp_path, ".svg", network, {"A": (0, 0), "B": (0, 80)}))
    lines = {g.findtext("{*}title"): g.find("{*}path") for g in root.findall(".//{*}g")}
    down, up = (float(lines[key].get("d")[1:].split(",")[0]) for key in ("n0->n1", "n1->n0"))
    assert abs(down - up) > 8


def test_png_is_large_enough_to_print(tmp_path):
    picture = exported(tmp_path, ".png").read_bytes()
    assert picture.startswith(b"\x89PNG") and min(struct.unpack(">II", picture[16:24])) > 900


def test_first_figure_prints_no_font_warning_and_leaves_stderr_working():
    script = (
        "import sys; from engine.io.figures.network import Network, png;"
        "png(Network(('A',), ()), {'A': (0, 0)}); sys.stderr.write('done')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stderr == b"done"


@pytest.mark.parametrize("row", EXPORTS, ids=lambda row: row.suffix)
def test_every_format_takes_loops_and_no_edges_at_all(tmp_path, row):
    loops = Network(("A", "B"), (Edge("A", "A"), Edge("A", "B"), Edge("B", "A", sign=-1)))
    loops = replace(loops, biases=(0.5, -0.5))
    full = exported(tmp_path, row.suffix, loops).read_bytes()
    assert full != exported(tmp_path, row.suffix, replace(loops, edges=())).read_bytes() != b""


def test_hopeless_outputs_are_refused_beforehand(write, tmp_path):
    data = write("a,b\n")
    (tmp_path / "folder.csv").mkdir()
    check_output(tmp_path / "new.CSV", [data])
    for path, message in [
        (tmp_path / "net.xyz", "names no format"),
        (tmp_path / "gone" / "net.csv", "no folder"),
        (tmp_path / "folder.csv", "is a folder"),
        (tmp_path / "folder.csv" / ".." / "data.csv", "replace one of the input files"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(path, [data])


def test_full_disk_leaves_the_old_file_and_nothing_else(write, tmp_path):
    def chunks():
        yield b"half"
        raise OSError(28, "No space left on device")

    path = write("old")
    with pytest.raises(InputError, match="No space left"):
        write_atomically(path, chunks())
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_slanted_bar_stays_clear_of_its_target():
    network = Network(("a", "a long target"), (Edge("a", "a long target", sign=-1),))
    picture = figure.svg(network, {"a": (0.0, 0.0), "a long target": (150.0, 66.0)}).decode()
    groups = {
        kind: re.findall(rf'class="{kind}">(.*?)</g>', picture, re.S) for kind in ("node", "edge")
    }

    def heights(group, attribute):
        shape = re.search(rf' {attribute}="([^"]+)"', group)[1]
        return [float(y) for y in re.findall(r",(-?[\d.]+)", shape)]

    assert max(heights(groups["edge"][0], "points")) < min(heights(groups["node"][1], "d"))
