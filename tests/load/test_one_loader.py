"""The same folder gives the same experiment, whoever opens it. The window: tests/gui."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.api import cellwire
from engine.batch.queue import Source
from engine.batch.unattended import read_source
from engine.cli.parser import run_command
from engine.data.design import Intervention
from engine.data.prior import KnownEdge
from engine.load.load import load
from engine.load.request import LoadRequest, NeedsChoiceError
from engine.project.archive import write_archive
from engine.project.file import read_project
from tests.io.cytometry.writing import intensities, write_fcs
from tests.report.reading import Page

BRIEF = "--method order --set restarts=2 --set resamples=2"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("study")).mkdir()
    for seed, name in enumerate(("one", "two")):
        write_fcs(folder / f"{name}.fcs", intensities("Raf", "Mek", "Erk", seed=seed))
    (folder / "samples.csv").write_text("sample,condition\none,rest\ntwo,drug\n")
    (folder / "design.csv").write_text("condition,target,effect\ndrug,Mek,inhibits\n")
    (folder / "prior.csv").write_text("source,target,rule\nRaf,Mek,required\n")
    (folder / "truth.csv").write_text("source,target\nMek,Erk\n")
    return folder


def inferred(line):
    assert run_command(f"infer {line} {BRIEF} -o run.cellwire -o report.html".split()) == 0
    return read_project(Path("run.cellwire"))[-1].experiment


def test_queue_command_line_and_python_load_the_same_experiment(folder):
    first = load(LoadRequest((folder,))).experiment()
    assert first.design == (Intervention("drug", "Mek", "inhibits"),)
    assert first.prior.edges == (KnownEdge("Raf", "Mek", "required"),)
    for other in (
        read_source(lambda *_: None, Source(folder, "study")).experiment,
        inferred("study"),
        cellwire.load(folder).experiment,
    ):
        np.testing.assert_equal(vars(other.data), vars(first.data))
        assert replace(other, data=first.data) == first


def test_folders_own_files_can_be_left_out_or_replaced(folder):
    bare = inferred("study --set companions=false")
    assert not bare.design and not bare.prior.edges
    Path("other.csv").write_text("condition,target,effect\ndrug,Erk,activates\n")
    assert [each.target for each in inferred("study --design other.csv").design] == ["Erk"]


def test_report_repeats_a_run_whatever_is_saved_in_its_folder_later(folder):
    (folder / "prior.csv").rename("later.csv")
    before = inferred("study")
    command = Page(Path("report.html").read_bytes()).text("#command").split()
    Path("later.csv").rename(folder / "later.csv")
    assert "--like" not in command and run_command([*command[1:], "-o", "run.cellwire"]) == 0
    after = read_project(Path("run.cellwire"))[-1].experiment
    assert (after.design, after.prior) == (before.design, before.prior)


def test_stray_files_name_stays_out_of_the_methods(folder):
    (folder / "old spillover notes.txt").write_text("Lot,Date\nA12,May\n")
    inferred("study")
    page = Page(Path("report.html").read_bytes())
    assert "notes.txt" not in page.text("#methods") and "spillover" in page.text("#methods")


def test_each_answer_to_a_question_goes_on_with_the_loading(tmp_path):
    values = np.random.default_rng(0).lognormal(size=(20, 3))
    np.savetxt(tmp_path / "few.csv", values, delimiter=",", header="A,B,C", comments="")
    with pytest.raises(NeedsChoiceError) as needed:
        load(LoadRequest((tmp_path / "few.csv",), variables=("C", "A")))
    loaded = [answer(lambda *_: None) for answer in needed.value.answers.values()]
    assert [each.dataset.data.kind for each in loaded] == list(needed.value.values)
    assert {each.variables for each in loaded} == {("C", "A")}


@pytest.mark.parametrize("option", ["--prior", "--design", "--reference"])
def test_a_project_in_place_of_a_table_is_called_a_project(tmp_path, capsys, option):
    data, project = tmp_path / "cells.csv", tmp_path / "old.cellwire"
    rows = (f"{at * 7 % 31}.5,{at * 11 % 37}.5,{'ab'[at % 2]}\n" for at in range(100))
    data.write_text("Raf,Mek,condition\n" + "".join(rows))
    write_archive({}, project)
    output = str(tmp_path / "network.csv")
    assert run_command(["infer", str(data), option, str(project), "-o", output]) == 2
    assert "old.cellwire: this is a Cellwire project" in capsys.readouterr().err
