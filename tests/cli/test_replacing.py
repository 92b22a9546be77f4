"""What an output may replace, and what an unfinished run may not."""

import io
import re
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

from engine.api.result import open_project
from engine.cli import finish_run
from engine.cli import output as progress
from engine.cli.commands import infer, inspect
from engine.errors import InputError
from engine.io.figures import network as figures
from engine.io.networks.registry import export
from engine.project.recovery import cache_folder
from engine.report.earlier_outputs import FORMATS, RANKING
from engine.report.outputs import OUTPUTS, write_outputs
from engine.system.replacing import content_of
from tests.io.networks.test_exports import NETWORK

RELEASED = Path(__file__).parents[1] / "project" / "format-1"
INFER = "infer cells.csv --method order --workers 1 --set restarts=2 --set resamples=2"
SUFFIXES = [row.suffix for row in OUTPUTS]


@pytest.fixture(autouse=True)
def _files(cellwire):
    cellwire("simulate snapshots -o . --set variables=4 --set cells=100 --set treatments=2")
    for name in ("order", "order-unfinished", "factored"):
        shutil.copy(RELEASED / f"{name}.cellwire", ".")


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Every format, of a finished and of an unfinished run."""
    place, run = (
        tmp_path_factory.mktemp("outputs"),
        open_project(RELEASED / "factored.cellwire").run,
    )
    for name, finished in (("whole", True), ("part", False)):
        paths = [place / f"{name}{suffix}" for suffix in SUFFIXES]
        ranking = place / f"{name}-ranking.csv"
        write_outputs(replace(run, finished=finished), paths, ranking=ranking)
    return place


def test_tidy_table_replaces_neither_the_first_tube_nor_an_earlier_one(cellwire, monkeypatch):
    assert cellwire("inspect cells.csv --tidy tidy.csv")[0] == 0
    before = folder()
    with monkeypatch.context() as patch:
        patch.setattr(inspect, "read", lambda _: pytest.fail("it read the data first"))
        for files in ("cells.csv tidy.csv", "tidy.csv cells.csv"):
            status, _, said = cellwire(f"inspect --tidy {files}")
            assert status == 2 and "--force" in said
    assert "input files" in cellwire("inspect --force --tidy cells.csv cells.csv")[2]
    assert folder() == before
    assert cellwire("inspect cells.csv --variables P1,P2 --tidy tidy.csv --force")[0] == 0
    assert list(pd.read_csv("tidy.csv")) == ["P1", "P2", "condition"]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (f"{INFER} -o new.svg -o", "mine.csv"),
        (f"{INFER} -o new.csv --ranking", "mine.csv"),
        (f"{INFER} -o", "mine.cellwire"),
        ("resume order-unfinished.cellwire --workers 1 -o", "mine.graphml"),
        ("export order.cellwire -o new.csv -o", "mine.html"),
        ("predict order.cellwire --inhibit P1 -o", "mine.csv"),
        ("attractors factored.cellwire -o", "mine.csv"),
        ("compare order.cellwire truth.csv -o", "mine.svg"),
    ],
)
def test_users_file_is_replaced_only_by_force_and_an_output_freely(
    cellwire, monkeypatch, line, name
):
    Path(name).write_text("source,target\nP1,P2\n")
    before = folder()
    with monkeypatch.context() as patch:
        patch.setattr(infer, "read", lambda _: pytest.fail("it read the data first"))
        status, _, said = cellwire(f"{line} {name}")
    assert status == 2 and name in said and "--force" in said
    assert folder() == before and not list(cache_folder().iterdir())
    assert cellwire(f"{line} {name} --force")[0] == 0
    assert Path(name).read_bytes() != before[name]
    names = set(folder())
    assert cellwire(f"{line} {name}")[0] == 0
    assert set(folder()) == names


def test_simulated_files_and_weights_need_force(cellwire):
    before = folder()
    for line in (
        "simulate series -o .",
        "train -o cells.csv",
        "export order.cellwire -o truth.csv",
    ):
        status, _, said = cellwire(line)
        assert status == 2 and "--force" in said
    assert folder() == before
    status, wrote, said = cellwire("simulate snapshots -o . --force --set treatments=0")
    assert status == 0 and Path("cells.csv").read_bytes() != before["cells.csv"]
    assert "design.csv" in said and "design.csv" not in wrote


def test_sif_is_ours_only_if_we_wrote_those_very_bytes(cellwire):
    Path("mine.sif").write_text("P1\tactivates\tP2\nP2\tinhibits\tP3\n")
    for _ in range(2):
        assert cellwire("export order.cellwire -o net.sif -o edited.sif")[0] == 0
        assert cellwire("export factored.cellwire -o other.sif")[0] == 0
        part = replace(open_project("order.cellwire").run, finished=False)
        part = replace(part, network=replace(part.network, edges=()))
        assert write_outputs(part, [Path("net.sif")]).paths == [Path("net.unfinished.sif")]
    with Path("edited.sif").open("a") as file:
        file.write("P9\n")
    before = folder()
    for name in ("mine.sif", "edited.sif"):
        status, _, said = cellwire(f"export order.cellwire -o {name}")
        assert status == 2 and "--force" in said
    assert folder() == before


def test_force_deletes_no_project_whose_first_bytes_are_damaged(cellwire):
    path = Path("order.cellwire")
    path.write_bytes(damaged := bytes(8) + path.read_bytes()[8:])
    status, _, said = cellwire(f"{INFER} -o {path} --force")
    assert status == 2 and "damaged" in said and path.read_bytes() == damaged


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
@pytest.mark.parametrize("option", ["-o loop.cellwire", "-o new.csv --ranking loop.csv"])
def test_link_that_leads_to_itself_is_refused(cellwire, option):
    Path(name := option.split()[-1]).symlink_to(name)
    status, _, said = cellwire(f"{INFER} {option}")
    assert status == 2 and f"{name}: this cannot be written" in said


def test_resume_spares_the_inputs_of_the_other_runs(cellwire):
    cellwire(f"{INFER} --design design.csv -o work.cellwire")
    cellwire(f"{INFER} -o work.cellwire")
    assert "input files" in cellwire("resume work.cellwire -o design.csv --force")[2]


def test_python_takes_force():
    result = open_project("order.cellwire")
    for write, name in ((result.export, "design.csv"), (result.save, "notes.cellwire")):
        Path(name).write_text("mine")
        with pytest.raises(InputError, match="force=True"):
            write(name)
        assert Path(name).read_text() == "mine"
        write(name, force=True)
        assert Path(name).read_bytes() != b"mine"


def test_each_output_is_known_as_its_own_kind_and_no_other(outputs):
    open_project("factored.cellwire").export("whole.sif")  # into this test's cache folder
    kinds = FORMATS | {"-ranking.csv": RANKING}
    assert set(FORMATS) == set(SUFFIXES)
    for suffix in kinds:
        for name, state in (("whole", "finished"), ("part", "unfinished")):
            found = {key: content_of(outputs / f"{name}{suffix}", kinds[key]) for key in kinds}
            own = "finished" if suffix == ".sif" else state  # both have the same bytes
            assert found == dict.fromkeys(kinds, "other") | {suffix: own}


@pytest.mark.parametrize("suffix", [".csv", ".nodes.csv", ".graphml", ".cx2", ".dot"])
def test_odd_names_do_not_hide_an_output(suffix):
    for network in (NETWORK, replace(NETWORK, edges=())):
        export(network, path := Path(f"odd{suffix}"))
        assert content_of(path, FORMATS[suffix]) == "finished"


def test_outputs_of_the_first_release_are_known(monkeypatch):
    assert content_of(RELEASED / "order.csv", FORMATS[".csv"]) == "finished"
    assert content_of(RELEASED / "tubes.html", FORMATS[".html"]) == "finished"
    monkeypatch.setattr(figures, "signed", lambda picture, *_: picture)
    for suffix in (".svg", ".pdf", ".png"):
        export(NETWORK, path := Path(f"old{suffix}"))
        assert content_of(path, FORMATS[suffix]) == "finished"


def test_lookalikes_are_the_users(outputs):
    from pygraphviz import AGraph

    annotated = pd.read_csv(outputs / "whole.csv").assign(checked="by me").to_csv(index=False)
    for kind, text in (
        (FORMATS[".csv"], annotated),
        (FORMATS[".csv"], "source,target,sign\nA,B,1\n"),
        (RANKING, "source,target,confidence\nA,B,0.9\nB,C,0.5\n"),
        (FORMATS[".sif"], "A\tpp\tB\n"),
        (FORMATS[".sif"], "notes\n"),
        (FORMATS[".nodes.csv"], "name,x,y\nA,1,2\n"),
    ):
        Path("mine").write_text(text)
        assert content_of(Path("mine"), kind) == "other"
    for suffix in (".svg", ".pdf", ".png", ".dot"):
        AGraph("digraph network { n0 -> n1 }").draw(f"mine{suffix}", prog="dot")
        assert content_of(Path(f"mine{suffix}"), FORMATS[suffix]) == "other"


def test_every_export_of_an_unfinished_run_says_so(outputs):
    for suffix in {*SUFFIXES, "-ranking.csv"} - {".sif"}:
        for name in ("whole", "part"):
            content = (outputs / f"{name}{suffix}").read_bytes()
            if suffix == ".pdf":
                text = PdfReader(io.BytesIO(content), strict=True).pages[0].extract_text()
                content = text.replace("ﬁ", "fi").encode()
            assert bool(re.search(b"(?i)unfinished", content)) == (name == "part"), suffix


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, None])
def test_interrupted_run_goes_beside_a_finished_result(cellwire, monkeypatch, stop):
    line = f"{INFER} -o net.csv -o net.nodes.csv --ranking all.csv"
    cellwire(line)
    Path("all.unfinished.csv").write_text("mine")
    before = folder()
    with monkeypatch.context() as patch:
        if stop:
            patch.setattr(progress, "_status", lambda _: signal.raise_signal(stop) or "")
        for force in ("", "--force"):
            status, wrote, said = cellwire(f"{line} {force} {'' if stop else '--time-limit 1e-9'}")
    beside = {"net.unfinished.csv", "net.unfinished.nodes.csv", "all.unfinished-2.csv"}
    assert status == (130 if stop else 0)
    assert before.items() <= folder().items() and folder().keys() - before == beside
    assert all(name in said and name in wrote for name in beside)
    Path("net.csv").unlink()
    assert cellwire(re.search(r"cellwire (resume .*)", said.splitlines()[-1])[1])[0] == 0
    assert Path("net.csv").read_bytes() == before["net.csv"]


def test_signal_after_the_search_lets_every_output_be_written(cellwire, monkeypatch):
    monkeypatch.setattr(
        finish_run, "network_notes", lambda _: signal.raise_signal(signal.SIGINT) or ()
    )
    before = folder()
    assert cellwire(f"{INFER} -o work.cellwire -o net.csv")[0] == 130
    assert folder().keys() - before == {"work.cellwire", "net.csv"}
    assert content_of(Path("net.csv"), FORMATS[".csv"]) == "finished"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("export {} -o", "net.graphml"),
        ("predict {} --inhibit P1 -o", "shifts.csv"),
        ("compare {} truth.csv -o", "difference.svg"),
    ],
)
def test_what_is_made_of_an_unfinished_project_goes_beside_too(cellwire, line, name):
    cellwire(f"{line.format('order.cellwire')} {name}")
    before, beside = Path(name).read_bytes(), name.replace(".", ".unfinished.")
    assert beside in cellwire(f"{line.format('order-unfinished.cellwire')} {name}")[2]
    assert Path(name).read_bytes() == before and "unfinished" in Path(beside).read_text()


def test_way_on_names_the_run_that_was_chosen(cellwire):
    for seed in (1, 2):
        cellwire(f"{INFER} --seed {seed} --time-limit 1e-9 -o work.cellwire")
    said = cellwire("resume work.cellwire --run 1 --workers 1 --time-limit 1e-9")[2]
    assert "To go on: cellwire resume work.cellwire --run 1" in said
